import type { ServerEntry } from '../contracts/config';
import { programName } from './commandLine';

/** The package or image that a runner such as `npx` fetches. */
export interface FetchedPackage {
  readonly runner: 'npm' | 'python' | 'container';
  readonly name: string;
  /** Whether it names one exact version. */
  readonly isPinned: boolean;
  /** Its place in `args`. */
  readonly index: number;
}

interface Runner {
  readonly runner: FetchedPackage['runner'];
  /** The program, with its subcommand. */
  readonly invocation: RegExp;
  /** Flags whose value is the package. */
  readonly naming?: RegExp;
  /** Flags that are followed by a value. */
  readonly valued: RegExp;
  readonly spec: RegExp;
  readonly exact: RegExp;
}

const RUNNERS: readonly Runner[] = [
  {
    runner: 'npm',
    invocation: /^(?:npx|bunx|pnpx|(?:pnpm|yarn) dlx|npm exec|bun x)$/,
    naming: /^(?:-p|--package)$/,
    valued: /^--(?:registry|prefix|cache|node-options)$/,
    spec: /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@(.*))?$/,
    exact: /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/,
  },
  {
    runner: 'python',
    invocation: /^(?:uvx|pipx run)$/,
    naming: /^--(?:from|spec)$/,
    valued: /^(?:-p|--(?:python|with|index|index-url|extra-index-url|directory|env-file))$/,
    spec: /^(\w[\w.-]*)(?:\[.*\])?(?:@|==)?([\w.*<>~=!,+-]*)$/,
    exact: /^\d[\w.+!-]*$/,
  },
  {
    runner: 'container',
    invocation: /^(?:docker|podman) run$/,
    valued: /^(?!-[itd]+$|--(?:rm|init|interactive|tty|privileged|read-only|quiet)$)/,
    spec: /^((?:[\w.-]+(?::\d+)?\/)*[\w.-]+)([:@].*)?$/,
    exact: /^:v?\d|@sha256:/,
  },
];

export function fetchedPackage({ command = '', args = [] }: ServerEntry): FetchedPackage | undefined {
  const words = [command, ...args];
  const programAt = programName(command) === 'cmd' ? words.findIndex((word) => /^\/c$/i.test(word)) + 1 : 0;
  const program = programName(words[programAt] ?? '');
  const direct = RUNNERS.find(({ invocation }) => invocation.test(program));
  const found = direct ?? RUNNERS.find(({ invocation }) => invocation.test(`${program} ${words[programAt + 1]}`));
  if (!found) return undefined;
  for (let index = programAt + (direct ? 0 : 1); index < args.length; index++) {
    const arg = args[index] ?? '';
    const [flag = '', inline] = arg.startsWith('-') ? arg.split(/=(.*)/s) : [];
    const spec = flag ? (found.naming?.test(flag) ? inline : undefined) : arg;
    if (spec !== undefined) {
      const [, name, version = ''] = found.spec.exec(spec) ?? [];
      return name ? { runner: found.runner, name, isPinned: found.exact.test(version), index } : undefined;
    }
    if (inline === undefined && found.valued.test(flag)) index++;
  }
  return undefined;
}
