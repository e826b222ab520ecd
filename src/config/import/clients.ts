import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { EDITOR } from '../../contracts/layers';

export interface Client {
  readonly name: string;
  /** Below a workspace folder. A name that ends in `/` stands for every file in that folder. */
  readonly inFolder: readonly string[];
  readonly inHome: readonly string[];
  /** Below the system's folder for applications' settings. */
  readonly inAppData: readonly string[];
  readonly timeoutUnit?: 'seconds' | 'milliseconds';
  /** It starts the user's servers too in the folder that it works in. */
  readonly startsInProject?: boolean;
}

const EDITORS = ['Code', 'Code - Insiders', 'VSCodium'];
const storageOf = (path: string): string[] =>
  [...EDITORS, 'Cursor', 'Windsurf'].map((editor) => `${editor}/User/globalStorage/${path}`);
const client = (name: string, where: Partial<Client>): Client => ({
  name,
  inFolder: [],
  inHome: [],
  inAppData: [],
  ...where,
});

const VS_CODE = client(EDITOR, {
  inFolder: ['.vscode/mcp.json', '.vscode/settings.json', '.devcontainer/devcontainer.json'],
  inHome: ['.vscode-server/data/User/mcp.json', '.copilot/mcp-config.json'],
  inAppData: EDITORS.flatMap((editor) => [`${editor}/User/mcp.json`, `${editor}/User/settings.json`]),
});
export const GEMINI = client('Gemini CLI', {
  inFolder: ['.gemini/settings.json'],
  inHome: ['.gemini/settings.json'],
  timeoutUnit: 'milliseconds',
  startsInProject: true,
});
export const CLAUDE_CODE = client('Claude Code', {
  inFolder: ['.mcp.json'],
  inHome: ['.claude.json'],
  timeoutUnit: 'milliseconds',
  startsInProject: true,
});
/** Its file describes a server, and nothing runs from it. */
export const REGISTRY = client('MCP registry', { inFolder: ['server.json'] });

const CLIENTS: readonly Client[] = [
  VS_CODE,
  client('Claude Desktop', { inAppData: ['Claude/claude_desktop_config.json'] }),
  CLAUDE_CODE,
  client('Cursor', { inFolder: ['.cursor/mcp.json'], inHome: ['.cursor/mcp.json'] }),
  client('Cline', {
    inHome: ['.cline/data/settings/cline_mcp_settings.json'],
    inAppData: storageOf('saoudrizwan.claude-dev/settings/cline_mcp_settings.json'),
    timeoutUnit: 'seconds',
  }),
  client('Roo Code', {
    inFolder: ['.roo/mcp.json'],
    inAppData: storageOf('rooveterinaryinc.roo-cline/settings/mcp_settings.json'),
    timeoutUnit: 'seconds',
  }),
  client('Windsurf', { inHome: ['.codeium/windsurf/mcp_config.json', '.codeium/mcp_config.json'] }),
  client('Zed', {
    inFolder: ['.zed/settings.json'],
    inHome: ['.config/zed/settings.json'],
    inAppData: ['Zed/settings.json'],
  }),
  GEMINI,
  client('Codex', { inFolder: ['.codex/config.toml'], inHome: ['.codex/config.toml'], startsInProject: true }),
  client('opencode', {
    inFolder: ['opencode.json', 'opencode.jsonc'],
    inHome: ['.config/opencode/opencode.json', '.config/opencode/opencode.jsonc'],
    startsInProject: true,
  }),
  client('Continue', {
    inFolder: ['.continue/mcpServers/', '.continue/config.yaml'],
    inHome: ['.continue/mcpServers/', '.continue/config.yaml', '.continue/config.json'],
  }),
  client('Goose', {
    inHome: ['.config/goose/config.yaml'],
    inAppData: ['Block/goose/config/config.yaml'],
    timeoutUnit: 'seconds',
    startsInProject: true,
  }),
  client('Kiro', {
    inFolder: ['.kiro/settings/mcp.json'],
    inHome: ['.kiro/settings/mcp.json'],
    timeoutUnit: 'milliseconds',
  }),
  client('Mistral Vibe', { inFolder: ['.vibe/config.toml'], inHome: ['.vibe/config.toml'], startsInProject: true }),
  client('LibreChat', { inFolder: ['librechat.yaml'], timeoutUnit: 'milliseconds' }),
  REGISTRY,
];

/** Variables that move a client's files, each with the start of the path below the home folder that it stands for. */
const MOVED_BY: Readonly<Record<string, RegExp>> = {
  XDG_CONFIG_HOME: /^\.config\//,
  CLAUDE_CONFIG_DIR: /^(?=\.claude\.json)/,
  CODEX_HOME: /^\.codex\//,
  COPILOT_HOME: /^\.copilot\//,
  VIBE_HOME: /^\.vibe\//,
};

export function clientOf(fileName: string | undefined): Client | undefined {
  const path = `/${fileName?.replaceAll('\\', '/')}`;
  return CLIENTS.find(({ inFolder, inHome, inAppData }) =>
    [...inFolder, ...inHome, ...inAppData].some((known) => path.endsWith(`/${known}`)),
  );
}

/** The client that runs a workspace folder's file by itself, given the file's path from that folder. */
export function clientRunning(relativePath: string): Client | undefined {
  const isAt = (known: string): boolean =>
    known.endsWith('/') ? relativePath.startsWith(known) : relativePath === known;
  return CLIENTS.find((each) => each !== REGISTRY && each.inFolder.some(isAt));
}

/** Where clients keep their servers in a project, whether or not those exist. */
export function folderConfigPaths(): string[] {
  return CLIENTS.flatMap((each) => (each === REGISTRY ? [] : each.inFolder));
}

/** The same for a user: the outermost file or folder that is each client's own. */
export function userConfigPaths(machine: Machine): string[] {
  const { home, env } = machine;
  const outermost = (base: string, path: string): string => join(base, /^(?:\.config\/)?[^/]+/.exec(path)?.[0] ?? path);
  return [
    ...new Set([
      ...CLIENTS.flatMap(({ inHome }) => inHome.map((path) => outermost(home, path))),
      ...CLIENTS.flatMap(({ inAppData }) => inAppData.map((path) => outermost(appDataOf(machine), path))),
      ...Object.keys(MOVED_BY).flatMap((variable) => (variable === 'XDG_CONFIG_HOME' ? [] : env[variable] || [])),
    ]),
  ];
}

/** The client that gives itself this name in a handshake, such as `gemini-cli-mcp-client`. */
export function clientCalled(handshakeName: string): string | undefined {
  const fold = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
  const called = fold(handshakeName)
    .replace(/^visualstudiocode/, 'vscode')
    .replace(/^claudeai/, 'claudedesktop');
  return CLIENTS.find(({ name }) => called.startsWith(fold(name)))?.name;
}

/** VS Code starts the servers of its own files, and of a folder's `.mcp.json`. */
export function isRunByEditor(fileName: string | undefined): boolean {
  return clientOf(fileName) === VS_CODE || /(?:^|[\\/])\.mcp\.json$|[\\/]User[\\/].*mcp\.json$/.test(fileName ?? '');
}

export interface Machine {
  readonly folders: readonly string[];
  readonly home: string;
  readonly platform: NodeJS.Platform;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface ClientFile {
  readonly client: string;
  readonly path: string;
  /** The workspace folder that it lies in. */
  readonly folder?: string;
}

/** The other clients' files that exist in a workspace folder. They may hold no servers. */
export async function findFolderFiles(folder: string): Promise<ClientFile[]> {
  return (await Promise.all(below(folder, 'inFolder', folder))).flat();
}

/** The same, for the workspace's folders and then for the user. */
export async function findClientFiles(machine: Machine): Promise<ClientFile[]> {
  const found = await Promise.all([
    ...machine.folders.map(findFolderFiles),
    ...below(machine.home, 'inHome'),
    ...Object.entries(MOVED_BY).flatMap(([variable, start]) => {
      const base = machine.env[variable];
      return base ? below(base, 'inHome', undefined, start) : [];
    }),
    ...[appDataOf(machine), ...(await packagedAppData(machine))].flatMap((base) => below(base, 'inAppData')),
  ]);
  return found.flat().filter(({ path }, index, all) => all.findIndex((file) => file.path === path) === index);
}

function below(
  base: string,
  where: 'inFolder' | 'inHome' | 'inAppData',
  folder?: string,
  start = /^/,
): Promise<ClientFile[]>[] {
  return CLIENTS.flatMap(({ name, [where]: paths }) =>
    paths
      .filter((relative) => start.test(relative))
      .map(async (relative) =>
        (await filesAt(base, relative.replace(start, ''))).map((path) => ({ client: name, path, folder })),
      ),
  );
}

export function appDataOf({ platform, home, env }: Machine): string {
  if (platform === 'win32') return env.APPDATA ?? join(home, 'AppData', 'Roaming');
  if (platform === 'darwin') return join(home, 'Library', 'Application Support');
  return env.XDG_CONFIG_HOME ?? join(home, '.config');
}

/** An application from an MSIX, Flatpak or Snap package has a settings folder of its own. */
async function packagedAppData({ platform, home, env }: Machine): Promise<string[]> {
  const layouts =
    platform === 'win32'
      ? [[join(env.LOCALAPPDATA ?? join(home, 'AppData', 'Local'), 'Packages'), 'LocalCache/Roaming']]
      : [
          [join(home, '.var', 'app'), 'config'],
          [join(home, 'snap'), 'current/.config'],
        ];
  const found: string[] = [];
  for (const [packages = '', inside = ''] of layouts) {
    for (const name of await readdir(packages).catch(() => [])) {
      const folder = join(packages, name, inside);
      if (await stat(folder).then(Boolean, () => false)) found.push(folder);
    }
  }
  return found;
}

async function filesAt(base: string, relative: string): Promise<string[]> {
  const path = join(base, relative);
  try {
    if (!relative.endsWith('/')) return (await stat(path)).isFile() ? [path] : [];
    return (await readdir(path)).filter((name) => /\.(?:ya?ml|json)$/.test(name)).map((name) => join(path, name));
  } catch {
    return [];
  }
}
