import * as vscode from 'vscode';

const SCHEME = 'patchbay-text';
const WRAPPING_LANGUAGE = 'patchbay-text';

/** Read-only documents for text that must never reach the disk, as an untitled one's backup would. */
class TextDocuments implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private made = 0;

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const { input } of closed) {
          if (input instanceof vscode.TabInputText) this.forget(input.uri);
          if (input instanceof vscode.TabInputTextDiff) this.forget(input.original, input.modified);
        }
      }),
    );
  }

  /** `name` is the tab's title. A `.txt` wraps, so that nothing hides beyond the right edge. */
  async create(name: string, text: string): Promise<vscode.Uri> {
    const query = String(++this.made);
    this.texts.set(query, text);
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name.replace(/[/\\]/g, '-')}`, query });
    if (name.endsWith('.txt')) {
      await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), WRAPPING_LANGUAGE);
    }
    return uri;
  }

  async show(name: string, text: string): Promise<void> {
    await vscode.commands.executeCommand('vscode.open', await this.create(name, text));
  }

  provideTextDocumentContent({ query }: vscode.Uri): string {
    return this.texts.get(query) ?? 'This text was kept in memory only, and is gone. Open it again from Patchbay.';
  }

  private forget(...uris: vscode.Uri[]): void {
    for (const { scheme, query } of uris) if (scheme === SCHEME) this.texts.delete(query);
  }
}

export const textDocuments = new TextDocuments();
