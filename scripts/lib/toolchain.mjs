// Programs that npm cannot supply. Each is fetched from conda-forge once, into the user's cache.
import { existsSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { findOnPath, run } from './processes.mjs';

const CODE_SERVER_VERSION = '4.114.0';

export const CACHE = process.env.PATCHBAY_CACHE ?? join(homedir(), '.cache', 'patchbay');

/** Resolves to the folder that holds `program`, or to undefined when there is no conda client to fetch it with. */
async function fromCondaForge(folderName, spec, program) {
  const prefix = join(CACHE, folderName);
  if (existsSync(join(prefix, program))) return prefix;
  const conda = findOnPath('micromamba', 'mamba', 'conda');
  if (!conda) return undefined;
  console.error(`Fetching ${spec} from conda-forge into ${prefix}…`);
  try {
    await run(conda, ['create', '--yes', '--quiet', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
  } catch (error) {
    await rm(prefix, { recursive: true, force: true });
    throw error;
  }
  return prefix;
}

/** The path of a Node 24 or later, which the conformance suite and the MCP Inspector need. */
export async function node24() {
  if (Number.parseInt(process.versions.node, 10) >= 24) return process.execPath;
  const program = process.platform === 'win32' ? 'node.exe' : join('bin', 'node');
  const prefix = await fromCondaForge('node-24', 'nodejs=24', program);
  if (!prefix) throw new Error('This needs Node 24. Run it with Node 24, or install micromamba, which will fetch it.');
  return join(prefix, program);
}

/**
 * How to start code-server, as `{ command, args, path }`; undefined if there is none.
 * PATCHBAY_CODE_SERVER names another one's executable, and PATCHBAY_CODE_SERVER_NODE the Node to run it with.
 */
export async function codeServer() {
  const { PATCHBAY_CODE_SERVER: named, PATCHBAY_CODE_SERVER_NODE: node } = process.env;
  if (named) return node ? withNode(node, realpathSync(named)) : { command: named, args: [], path: [] };
  if (process.platform === 'win32') return undefined;

  // The package's own launcher splits arguments at spaces, so its entry point is run directly.
  const entry = join('share', 'code-server', 'out', 'node', 'entry.js');
  const spec = `code-server=${CODE_SERVER_VERSION}`;
  const prefix = await fromCondaForge(`code-server-${CODE_SERVER_VERSION}`, spec, entry);
  if (prefix) return withNode(join(prefix, 'bin', 'node'), join(prefix, entry));
  const installed = findOnPath('code-server');
  return installed && { command: installed, args: [], path: [] };
}

function withNode(node, entry) {
  return { command: node, args: [entry], path: [dirname(node)] };
}

/** The environment to run a `codeServer()` in. It has no extension gallery, so it contacts none. */
export function codeServerEnv(program, env) {
  return { ...env, PATH: [...program.path, env.PATH].join(delimiter), EXTENSIONS_GALLERY: '{}' };
}

export function chromium() {
  return process.env.PATCHBAY_CHROMIUM ?? findOnPath('chromium', 'chromium-browser', 'google-chrome');
}

/** Whether the editor tier runs in code-server, which this fetches. Desktop VS Code needs the network for its download. */
export async function usesCodeServer() {
  return process.env.PATCHBAY_EDITOR !== 'desktop' && Boolean(chromium() && (await codeServer()));
}
