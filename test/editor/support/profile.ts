import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const ROOT = join(__dirname, '..', '..', '..');

/** Contents by relative path. An object is written as JSON. */
export type Files = Record<string, string | object>;

export interface EditorOptions {
  /** The one workspace folder. */
  files?: Files;
  /** A multi-root workspace, by folder name. `{}` opens a window with no folder. */
  folders?: Record<string, Files>;
  /** The editor has a home folder of its own. */
  homeFiles?: Files;
  /** User settings. */
  settings?: Record<string, unknown>;
  /** Turns workspace trust on, so that the workspace opens in Restricted Mode. */
  untrusted?: boolean;
  /** Leaves out the extensions that come with the editor, such as Git and JSON. */
  withoutBuiltIns?: boolean;
  env?: Record<string, string>;
  /** A package to install instead of today's build. */
  vsix?: string;
}

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Default Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'window.dialogStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'window.menuStyle': 'custom',
  'window.restoreWindows': 'none',
  'files.simpleDialog.enable': true,
  'files.autoSave': 'off',
  'editor.cursorBlinking': 'solid',
  'security.workspace.trust.startupPrompt': 'never',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'git.enabled': false,
};

export function writeFiles(folder: string, files: Files): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
}

/** Everything that one editor keeps on disk, in a temporary folder. */
export class Profile {
  readonly root = realpathSync.native(mkdtempSync(join(tmpdir(), 'pb-')));
  readonly userData = join(this.root, 'data');
  readonly home = join(this.root, 'home');
  readonly folders: string[];
  /** What a window opens: a folder, a workspace file, or nothing. */
  readonly target: string | undefined;

  constructor(readonly options: EditorOptions) {
    const folders = Object.entries(options.folders ?? { workspace: options.files ?? {} });
    this.folders = folders.map(([name, files]) => this.addFolder(name, files));
    this.target = this.folders.length > 1 ? this.writeWorkspaceFile() : this.folders[0];
    writeFiles(this.home, options.homeFiles ?? {});
    writeFiles(this.userData, { 'User/settings.json': { ...QUIET_SETTINGS, ...options.settings } });
  }

  get env(): NodeJS.ProcessEnv {
    // What the terminal of another editor sets would send the launch to that editor.
    const inherited = Object.entries(process.env).filter(([name]) => !/^(VSCODE_|ELECTRON_|XDG_.*_HOME)/.test(name));
    const home = { HOME: this.home, USERPROFILE: this.home, APPDATA: join(this.home, 'AppData', 'Roaming') };
    return { ...Object.fromEntries(inherited), ...home, ...this.options.env };
  }

  /** The options that every kind of editor takes on its command line. */
  get flags(): string[] {
    const { untrusted, withoutBuiltIns } = this.options;
    return [
      ...(untrusted ? [] : ['--disable-workspace-trust']),
      ...(withoutBuiltIns ? [`--builtin-extensions-dir=${this.addFolder('no-extensions', {})}`] : []),
    ];
  }

  addFolder(name: string, files: Files): string {
    const folder = join(this.root, 'folders', name);
    writeFiles(folder, files);
    return folder;
  }

  /** Searches the workspace, the home folder, the user data with its logs, and the browser's profile. */
  filesContaining(text: string): string[] {
    const needles = [Buffer.from(text), Buffer.from(text, 'utf16le')];
    return readdirSync(this.root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((path) => {
        const bytes = readIfStillThere(path);
        return needles.some((needle) => bytes.includes(needle));
      });
  }

  private writeWorkspaceFile(): string {
    writeFiles(this.root, { 'test.code-workspace': { folders: this.folders.map((path) => ({ path })) } });
    return join(this.root, 'test.code-workspace');
  }
}

/** A running editor deletes files, and on Windows holds locks on some. */
function readIfStillThere(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    if (['ENOENT', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '')) return Buffer.alloc(0);
    throw error;
  }
}
