import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { HostListener } from './host';
import { installationOf, todaysPackage, type Application, type Installation } from './launcher';
import { Profile, writeFiles, type EditorOptions, type Files } from './profile';
import { DEADLINE_MS, within } from './waiting';
import { drainWebviewMessages, tapWebviews } from './webviewTap';
import { EditorWindow, RESULTS } from './window';

const START_MS = 2 * DEADLINE_MS;

/** A real editor with the packaged extension installed. It stands for its first window too. */
export class Editor extends EditorWindow {
  profile!: Profile;
  private installation!: Installation;
  private listener!: HostListener;
  private application?: Application;
  private readonly windows = new Set<EditorWindow>();
  private readonly messages: unknown[] = [];

  get kind() {
    return this.installation.launcher.kind;
  }

  /** The path of the first workspace folder. */
  get workspace(): string {
    const [folder] = this.profile.folders;
    if (!folder) throw new Error('This editor has no folder.');
    return folder;
  }

  /** Patchbay's global storage, which holds the user's mcp.json. */
  get storage(): string {
    return join(this.profile.userData, 'User', 'globalStorage', 'patchbay.patchbay');
  }

  async start(options: EditorOptions = {}): Promise<this> {
    this.installation = await installationOf(options.vsix);
    this.profile = new Profile(options);
    this.listener = new HostListener(this.profile.root);
    await this.open(this, this.profile.target);
    return this;
  }

  /** Writes into the first workspace folder, as another program would. */
  write(files: Files): void {
    writeFiles(this.workspace, files);
  }

  /** Quits, and starts again on the same profile. */
  async restart(whileClosed?: () => unknown): Promise<void> {
    await this.quit();
    await whileClosed?.();
    await this.open(this, this.profile.target);
  }

  /** Quits, installs today's build over the one of the option `vsix`, and starts again on the same profile. */
  upgrade(whileClosed?: () => unknown): Promise<void> {
    return this.restart(async () => {
      await this.installation.install(await todaysPackage());
      await whileClosed?.();
    });
  }

  /** Closes the first window and opens it again: a new extension host, for less than a restart costs. */
  async reload(whileClosed?: () => unknown): Promise<void> {
    await this.reopen(whileClosed);
    await activatePatchbay(this);
  }

  /** As `reload`, but resolves while Patchbay may not be active yet. */
  async reopen(whileClosed?: () => unknown): Promise<void> {
    await this.closeWindow();
    await whileClosed?.();
    await this.show(this, this.profile.target);
  }

  /** Another window, on a folder from `profile.addFolder`. Desktop VS Code opens a folder only once. */
  openWindow(folder: string): Promise<EditorWindow> {
    return this.open(new EditorWindow(), folder);
  }

  /** Resolves once the window's extension host has ended. */
  async closeWindow(window: EditorWindow = this): Promise<void> {
    if (!this.windows.delete(window)) return;
    this.messages.push(...(await drainWebviewMessages(window.page)));
    const pid = await window.run(() => process.pid).catch(() => undefined);
    await this.application?.closeWindow(window.page);
    // A browser's goodbye can get lost, and code-server then keeps the host for hours, in case it comes back.
    await within('the extension host to end', window.host.closed, DEADLINE_MS / 3).catch(
      () => pid && process.kill(pid),
    );
    await within('the extension host to end', window.host.closed);
  }

  /** Runs something that replaces the first window's extension host, such as Reload Window, and waits for the new one. */
  async replacingHost(action: () => Promise<unknown>): Promise<void> {
    this.messages.push(...(await drainWebviewMessages(this.page)));
    const connected = this.listener.next();
    await action().catch((error) => {
      // A command that ends its own host gets no answer.
      if (!/host has ended|Canceled/.test(error.message)) throw error;
    });
    this.host = await within('the extension host to start', connected, START_MS);
    await activatePatchbay(this);
  }

  /** Every message and HTML document that any window has sent to a webview, over all restarts. */
  async webviewMessages(): Promise<unknown[]> {
    for (const { page } of this.windows) this.messages.push(...(await drainWebviewMessages(page)));
    return [...this.messages];
  }

  /** Where this text can be found: in files, logs included, or in webview messages. */
  async leaksOf(canary: string): Promise<string[]> {
    const messages = (await this.webviewMessages()).map((message) => JSON.stringify(message));
    return [...this.profile.filesContaining(canary), ...messages.filter((message) => message.includes(canary))];
  }

  /** Keeps a screenshot and the logs in test-results/. */
  async keepEvidence(title: string): Promise<void> {
    if (!this.profile) return;
    const name = join('failures', title.replace(/\W+/g, '-').slice(0, 100));
    const logs = join(this.profile.userData, 'logs');
    if (existsSync(logs)) cpSync(logs, join(RESULTS, name), { recursive: true });
    if (this.page?.isClosed() === false) await this.screenshot(name);
  }

  async stop(): Promise<void> {
    if (!this.profile) return;
    try {
      await this.quit();
    } finally {
      this.listener.close();
      rmSync(this.profile.root, { recursive: true, force: true, maxRetries: 10 });
    }
  }

  private async open(window: EditorWindow, target: string | undefined): Promise<EditorWindow> {
    await this.show(window, target);
    await activatePatchbay(window);
    return window;
  }

  /** The editor's own start gets a second try. Patchbay's activation, like everything after it, gets one. */
  private async show(window: EditorWindow, target: string | undefined): Promise<void> {
    await this.startWindow(window, target).catch(async (error) => {
      if (this.windows.size > 0) throw error;
      console.log(`The editor did not start, and is started once more: ${error.message}`);
      await this.quit();
      await this.startWindow(window, target);
    });
    this.windows.add(window);
  }

  private async startWindow(window: EditorWindow, target: string | undefined): Promise<void> {
    const { launcher, extensionsDir } = this.installation;
    const env = { ...this.profile.env, PATCHBAY_DRIVER_SOCKET: this.listener.path };
    this.application ??= await launcher.launch({ profile: this.profile, extensionsDir, env });
    const connected = this.listener.next();
    window.page = await this.application.openWindow(target);
    await tapWebviews(window.page);
    window.host = await within('the extension host to start', connected, START_MS);
  }

  private async quit(): Promise<void> {
    try {
      for (const window of this.windows) await this.closeWindow(window);
    } finally {
      await this.application?.quit();
      this.application = undefined;
    }
  }
}

function activatePatchbay(window: EditorWindow): Promise<void> {
  return within(
    'Patchbay to activate',
    window.run(async ({ vscode }) => void (await vscode.extensions.getExtension('patchbay.patchbay')!.activate())),
  );
}

/** Gives the tests of a `describe` block one editor. Options can be a function, for what an earlier `before` sets up. */
export function useEditor(options: EditorOptions | (() => EditorOptions | Promise<EditorOptions>) = {}): Editor {
  const editor = new Editor();
  before('start the editor', async function () {
    // Packaging, two tries at the start, and the activation.
    this.timeout(2 * START_MS + 3 * DEADLINE_MS);
    try {
      await editor.start(typeof options === 'function' ? await options() : options);
    } catch (error) {
      await editor.keepEvidence(this.test!.fullTitle());
      throw error;
    }
  });
  afterEach('keep the evidence of a failure', async function () {
    if (this.currentTest?.isFailed()) await editor.keepEvidence(this.currentTest.fullTitle());
  });
  after('stop the editor', () => editor.stop());
  return editor;
}
