// Programs that npm cannot supply. Each is fetched from conda-forge or Debian once, into the user's cache.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { unpackPackages } from './debian.mjs';
import { unpackChromium } from './debianChromium.mjs';
import { unpackWine } from './debianWine.mjs';
import { findOnPath, run } from './processes.mjs';

const CODE_SERVER_VERSION = '4.114.0';
const FETCH_SERVER_VERSION = '2025.4.7';

export const CACHE = resolve(process.env.PATCHBAY_CACHE || join(homedir(), '.cache', 'patchbay'));

/** Resolves to the folder that holds `program`, or to undefined when there is no conda client to fetch it with. */
async function fromCondaForge(folderName, spec, program, env = process.env) {
  const prefix = join(CACHE, folderName);
  if (existsSync(join(prefix, program))) return prefix;
  const conda = findOnPath('micromamba', 'mamba', 'conda');
  if (!conda) return undefined;
  console.error(`Fetching ${spec} from conda-forge into ${prefix}…`);
  try {
    const args = ['create', '--yes', '--quiet', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
    await run(conda, [...args, ...spec.split(' ')], { env });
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

/** Puts conda-forge's bubblewrap and socat first on this process's PATH. With no conda client, the system's must do. */
export async function useSandboxTools() {
  if (process.platform !== 'linux') return;
  const prefix = await fromCondaForge('sandbox-tools', 'bubblewrap socat', join('bin', 'socat'));
  if (!prefix) return;
  // Its `bin` has their dependencies' programs too, which would hide the system's.
  const folder = join(prefix, 'on-path');
  await mkdir(folder, { recursive: true });
  for (const name of ['bwrap', 'socat']) {
    if (!existsSync(join(folder, name))) await symlink(join('..', 'bin', name), join(folder, name));
  }
  process.env.PATH = [folder, process.env.PATH].join(delimiter);
}

/** The path of `mcp-server-fetch`, a published Python server, which this fetches with its Python. */
export async function pythonServer() {
  if (process.platform !== 'linux') return undefined;
  const program = join('bin', 'mcp-server-fetch');
  const spec = `mcp-server-fetch=${FETCH_SERVER_VERSION}`;
  const prefix = await fromCondaForge(`mcp-server-fetch-${FETCH_SERVER_VERSION}`, spec, program);
  if (!prefix) throw new Error('This needs a Python MCP server. Install micromamba, which will fetch it.');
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

/** The path of the user's Chromium, else of Debian's, which this fetches. */
export async function chromium() {
  const own = process.env.PATCHBAY_CHROMIUM ?? findOnPath('chromium', 'chromium-browser', 'google-chrome');
  if (own) return own;
  const launcher = join(CACHE, 'chromium', 'chromium');
  if (existsSync(launcher)) return launcher;
  const advice = 'Install Chromium or Chrome, or set PATCHBAY_CHROMIUM to its executable.';
  if (!findOnPath('apt-get')) throw new Error(`Found no browser to show code-server in. ${advice}`);
  console.error(`Fetching Debian's Chromium into ${dirname(launcher)}…`);
  await unpackChromium(launcher).catch((cause) => {
    throw new Error(`Chromium could not be fetched. ${advice}\n${cause.message}`, { cause });
  });
  return launcher;
}

/** Debian's GNOME Keyring and D-Bus, which this fetches: their `bin` folder, and the `libraries` path that they need. */
export async function secretService() {
  if (process.platform !== 'linux') return undefined;
  const prefix = join(CACHE, 'secret-service');
  if (!existsSync(prefix)) {
    if (!findOnPath('apt-get')) throw new Error("The keychain's tests need Debian's apt-get, to fetch GNOME Keyring.");
    console.error(`Fetching Debian's GNOME Keyring into ${prefix}…`);
    await unpackPackages(['gnome-keyring', 'dbus-daemon', 'dbus-bin'], prefix, () => undefined);
  }
  const parents = [join(prefix, 'lib'), join(prefix, 'usr', 'lib')].filter(existsSync);
  const folders = parents.flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
  return {
    bin: join(prefix, 'usr', 'bin'),
    libraries: folders.filter((path) => /-linux-[^/]*$/.test(path)).join(delimiter),
  };
}

/** The paths of Debian's wine and of a Windows Node to run in it, which this fetches. */
export async function windowsNode() {
  if (process.platform !== 'linux' || process.arch !== 'x64' || !findOnPath('apt-get')) {
    throw new Error('This needs Debian on x86-64, whose wine it fetches. On Windows itself, run `npm test`.');
  }
  const node = await fromCondaForge('node-22-windows', 'nodejs=22', 'node.exe', {
    ...process.env,
    CONDA_SUBDIR: 'win-64',
  });
  if (!node) throw new Error('This needs a Windows Node. Install micromamba, which will fetch it.');
  const wine = join(CACHE, 'wine', 'wine');
  if (!existsSync(wine)) {
    console.error(`Fetching Debian's wine into ${dirname(wine)}…`);
    await unpackWine(dirname(wine));
  }
  return { wine, node: join(node, 'node.exe') };
}

export function hasDisplay() {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  return Boolean(process.platform === 'linux' ? DISPLAY || WAYLAND_DISPLAY : !SSH_CONNECTION);
}

/**
 * The editor to test in: `code-server`, which this fetches with its browser, or else `desktop`, which needs a display.
 * The choice is left in PATCHBAY_EDITOR, where it binds child processes as it would if the user had made it.
 */
export async function chooseEditor() {
  const wanted = process.env.PATCHBAY_EDITOR;
  if (wanted === 'desktop') {
    if (hasDisplay()) return wanted;
    throw new Error('PATCHBAY_EDITOR is "desktop", and there is no display. Unset it, or use xvfb-run.');
  }
  if (wanted && wanted !== 'code-server') throw new Error('PATCHBAY_EDITOR takes "code-server" or "desktop".');
  try {
    if (!(await codeServer())) throw new Error('Found no code-server. Install micromamba, which will fetch it.');
    await chromium();
    return (process.env.PATCHBAY_EDITOR = 'code-server');
  } catch (error) {
    if (wanted || !hasDisplay()) throw error;
    console.error(`${error.message}\nUsing desktop VS Code instead.`);
    return (process.env.PATCHBAY_EDITOR = 'desktop');
  }
}

/** The `bin` folder of a Python that has debugpy. */
export async function debugpy() {
  if (process.platform !== 'linux') return undefined;
  const prefix = await fromCondaForge('debugpy', 'debugpy', join('bin', 'debugpy'));
  if (!prefix) throw new Error('This needs debugpy. Install micromamba, which will fetch it.');
  return join(prefix, 'bin');
}

/** The path of `uv`, with `uvx` beside it. */
export async function uv() {
  if (process.platform !== 'linux') return undefined;
  const prefix = await fromCondaForge('uv', 'uv', join('bin', 'uv'));
  if (!prefix) throw new Error('This needs uv. Install micromamba, which will fetch it.');
  return join(prefix, 'bin', 'uv');
}
