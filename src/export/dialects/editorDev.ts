import type { Draft } from '../dialect';
import { unlessEmpty } from './common';

/** VS Code matches a glob from the folder as it is written, and has no `debug` for a remote server. */
export function writeDev(server: Draft): unknown {
  const { watch, debug } = server.take('dev') ?? {};
  const glob = (pattern: string): string => {
    const relative = pattern.replace(/^(!?)(?:\$\{workspaceFolder\}|\.)\//, '$1');
    if (/^!?(?:\.\.\/|[\\/]|[A-Za-z]:)|\$\{/.test(relative))
      server.lose('setting', 'VS Code watches only globs from the folder, with no variable in them.');
    return server.spell(relative, ['dev', 'watch']);
  };
  const debugpyPath = debug?.debugpyPath && server.spell(debug.debugpyPath, ['dev', 'debug', 'debugpyPath']);
  return unlessEmpty({
    watch: typeof watch === 'string' ? glob(watch) : watch?.map(glob),
    debug: debug && !server.isRemote ? { type: debug.type, debugpyPath } : undefined,
  });
}
