import { codeOf } from '../contracts/problem';

/** Whether the process that wrote a file is gone, so that another window may take the file over. */
export function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
