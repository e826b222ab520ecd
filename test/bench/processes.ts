import { execFileSync } from 'node:child_process';

export interface ProcessInfo {
  pid: number;
  parent: number;
  residentBytes: number;
  command: string;
}

export function descendantsOf(pid: number): ProcessInfo[] {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,rss=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  const all = lines.map((line) => {
    const [pid, parent, kilobytes, ...command] = line.trim().split(/\s+/);
    return {
      pid: Number(pid),
      parent: Number(parent),
      residentBytes: Number(kilobytes) * 1024,
      command: command.join(' '),
    };
  });
  const under = (parent: number): ProcessInfo[] =>
    all.filter((child) => child.parent === parent).flatMap((child) => [child, ...under(child.pid)]);
  return under(pid);
}
