import { join } from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import type { ServerState, ServerStatus } from '../../../src/contracts/status';
import type { HostConnection, HostFunction } from './host';
import { ROOT } from './profile';
import { until } from './waiting';

export const RESULTS = join(ROOT, 'test-results');

const RETRY_MS = 15_000;

const THEMES = {
  light: { name: 'Default Light Modern', className: 'vs' },
  dark: { name: 'Default Dark Modern', className: 'vs-dark' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
};

export interface ToolResult {
  /** All its text parts. */
  text: string;
  parts: ({ text: string } | { mimeType: string; bytes: number })[];
  /** The text of the editor's confirmation, if it asked for one. */
  confirmation?: string;
  /** The texts of all dialogs that were answered, Patchbay's own included. */
  dialogs: string[];
}

/** One window: its page for what a user does, and its extension host for what an extension does. */
export class EditorWindow {
  page!: Page;
  host!: HostConnection;

  /** Runs a function inside the extension host. See `HostFunction`. */
  run<Args extends unknown[], Result>(work: HostFunction<Args, Result>, ...args: Args): Promise<Awaited<Result>> {
    return this.host.run(work, ...args);
  }

  /** Resolves when the command does: answer its dialogs before you await it. */
  command<Result = unknown>(id: string, ...args: unknown[]): Promise<Result> {
    return this.run(({ vscode }, id, ...args) => vscode.commands.executeCommand<any>(id, ...args), id, ...args);
  }

  /** Changes a user setting. */
  async setSetting(name: string, value: unknown): Promise<void> {
    await this.run(
      ({ vscode }, name, value) => vscode.workspace.getConfiguration().update(name, value, true),
      name,
      value,
    );
  }

  servers(): Promise<ServerStatus[]> {
    return this.run(({ patchbay }) => patchbay.servers());
  }

  /** Waits until the server with this id or label is listed, and in this state if one is given. */
  server(id: string, state?: ServerState): Promise<ServerStatus> {
    return until(`${id} to be ${state ?? 'listed'}`, async () => {
      const server = (await this.servers()).find((server) => server.label === id || server.id === id);
      if (!server || !state || server.state === state) return server;
      throw new Error(`it is ${server.state}. ${server.problem?.message ?? ''}`);
    });
  }

  /** Runs `patchbay.approveAll` and clicks Approve in each dialog. Resolves to the dialogs' texts. */
  async approveAll(): Promise<string[]> {
    await until('a server that needs approval', async () => (await this.servers()).some(({ approval }) => approval));
    return (await this.answering('Approve', this.command('patchbay.approveAll'))).dialogs;
  }

  /** The names in `vscode.lm.tools`. */
  toolNames(): Promise<string[]> {
    return this.run(({ vscode }) => vscode.lm.tools.map(({ name }) => name));
  }

  /** The definitions as they were provided, which is what an Agent Host session is handed. */
  definitions(): Promise<{ label: string; url: string; headers: Record<string, string> }[]> {
    return this.run(({ vscode }) =>
      (vscode.lm as any).mcpServerDefinitions.map(({ label, uri, headers }: any) => ({
        ...{ label, headers },
        url: uri?.toString(true),
      })),
    );
  }

  /** Has the editor connect to a direct server, as a chat message would, and resolves to this tool's name in `lm.tools`. */
  async directTool(serverId: string, toolName: string): Promise<string> {
    const { route } = await this.server(serverId);
    const isWanted = (name: string) =>
      name.startsWith(`mcp_${route.toLowerCase().slice(0, 13)}`) && name.endsWith(`_${toolName}`);
    return until(`${toolName} of ${serverId} in lm.tools`, async () => {
      await this.command('workbench.mcp.startServer', `patchbay.patchbay/${route}`);
      return (await this.toolNames()).find(isWanted);
    });
  }

  /** Calls `lm.invokeTool`, and answers the editor's confirmation, if it asks, with this button. */
  async invokeTool(name: string, input: object = {}, button: string | RegExp = /^(Yes|Allow)$/): Promise<ToolResult> {
    const invocation = this.run(
      async ({ vscode }, name, input) => {
        const { content } = await vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined });
        return content.map((part: any) =>
          part.data ? { mimeType: part.mimeType, bytes: part.data.length } : { text: part.value },
        );
      },
      name,
      input,
    );
    const { result: parts, dialogs } = await this.answering(button, invocation);
    const text = parts.flatMap((part) => ('text' in part ? [part.text] : [])).join('\n');
    return { text, parts, confirmation: dialogs[0], dialogs };
  }

  get dialog(): Locator {
    return this.page.locator('.monaco-dialog-box');
  }

  /** Waits for a modal dialog with this button, clicks it, and resolves to the dialog's text. */
  async answerDialog(button: string | RegExp): Promise<string> {
    const target = this.dialogButton(button);
    await target.waitFor();
    const [text, element] = await Promise.all([this.dialog.innerText(), this.dialog.elementHandle()]);
    await target.click();
    await element?.waitForElementState('hidden');
    return text;
  }

  /** Clicks this button in every dialog that has it, until `work` ends. */
  async answering<T>(button: string | RegExp, work: Promise<T>): Promise<{ result: T; dialogs: string[] }> {
    const dialogs: string[] = [];
    let isDone = false;
    const finish = () => (isDone = true);
    work.then(finish, finish);
    while (!isDone) {
      await until('a dialog or a result', async () => isDone || (await this.dialogButton(button).isVisible()));
      if (!isDone) dialogs.push(await this.answerDialog(button));
    }
    return { result: await work, dialogs };
  }

  get quickInput(): Locator {
    return this.page.locator('.quick-input-widget');
  }

  /** Clicks the quick pick's first row that holds this text. */
  async pick(text: string | RegExp): Promise<void> {
    // A hidden quick pick keeps its rows, and the next one reuses them for other text.
    await this.quickInput.locator('.monaco-list-row').filter({ hasText: text, visible: true }).first().click();
  }

  /** Types into the input box and presses Enter. In a series of boxes, `prompt` is text to wait for first. */
  async enter(text: string, prompt?: string | RegExp): Promise<void> {
    const input = this.quickInput.filter({ hasText: prompt }).locator('.quick-input-box input');
    await input.fill(text);
    await input.press('Enter');
  }

  lens(title: string): Locator {
    return this.page.locator('.codelens-decoration').getByText(title, { exact: true });
  }

  /** The editor loses a click that falls into its redrawing of the lenses, so this clicks until the `outcome` shows. */
  async clickLens(title: string, outcome: Locator): Promise<void> {
    await until(`the lens "${title}" to act`, async () => {
      if (!(await outcome.isVisible())) await this.lens(title).click({ timeout: RETRY_MS });
      return outcome.waitFor({ timeout: RETRY_MS }).then(() => true);
    });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-list-item').filter({ hasText: text });
  }

  /** Opens Patchbay's view, and resolves to its document. */
  async sidebar(): Promise<FrameLocator> {
    await this.command('patchbay.sidebar.focus');
    const frame = this.page.frameLocator('iframe.webview[src*="purpose=webviewView"]').frameLocator('#active-frame');
    await frame.locator('body > :not(script)').first().waitFor({ state: 'attached' });
    return frame;
  }

  /** Opens a server's workbench, and resolves to its document. Without an id, to that of the one that is open. */
  async workbench(id?: string): Promise<FrameLocator> {
    if (id !== undefined) await this.command('patchbay.openWorkbench', id);
    const frame = this.page
      .locator('iframe.webview:not([src*="purpose=webviewView"])')
      .filter({ visible: true })
      .contentFrame()
      .frameLocator('#active-frame');
    await frame.getByRole('heading', { level: 1, name: id }).waitFor();
    return frame;
  }

  async setSidebarWidth(width: number): Promise<void> {
    const box = await this.page.locator('.part.sidebar').boundingBox();
    if (!box) throw new Error('The side bar is closed.');
    const y = box.y + 10;
    await this.page.mouse.move(box.x + box.width, y);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, y, { steps: 2 });
    await this.page.mouse.up();
    // A hovered sash would show in screenshots.
    await this.page.mouse.move(box.x + width + 100, y);
  }

  async setTheme(theme: keyof typeof THEMES): Promise<void> {
    await this.setSetting('workbench.colorTheme', THEMES[theme].name);
    await this.page.locator(`.monaco-workbench.${THEMES[theme].className}`).waitFor();
  }

  /** Writes test-results/NAME.png, of the window or of its side bar, and resolves to the path. */
  async screenshot(name: string, part: 'window' | 'sidebar' = 'window'): Promise<string> {
    const path = join(RESULTS, `${name}.png`);
    await (part === 'window' ? this.page : this.page.locator('.part.sidebar')).screenshot({ path });
    return path;
  }

  private dialogButton(name: string | RegExp): Locator {
    return this.dialog.locator('.dialog-buttons').getByRole('button', { name, exact: true });
  }
}
