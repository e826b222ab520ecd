import * as vscode from 'vscode';
import type { Finding, FindingFix } from '../../config/findings';
import { serverKey, type Scope } from '../../contracts/identity';
import type { EditorContext } from '../context';
import { plainLabel } from '../plainText';
import { toDiagnostic, type ConfigDiagnostics } from './diagnostics';
import { rangeOf, replacement, scopeOf } from './documents';

/** Each text fix parses the file, and a selection can cover hundreds of findings. */
const MOST_FIXES = 20;

export async function quickFixes(
  context: EditorContext,
  diagnostics: ConfigDiagnostics,
  document: vscode.TextDocument,
  range: vscode.Range,
): Promise<vscode.CodeAction[]> {
  const scope = scopeOf(context, document);
  if (!scope) return [];
  const text = document.getText();
  const findings = await diagnostics.findings(document, scope);
  const { editFor } = await import('../../config/diagnose');
  return findings
    .filter((finding): finding is Finding & { fix: FindingFix } => finding.fix !== undefined)
    .filter(({ span }) => rangeOf(document, span).intersection(range))
    .slice(0, MOST_FIXES)
    .map((finding) => {
      const { fix, span } = finding;
      const action = new vscode.CodeAction(plainLabel(titleOf(fix)), vscode.CodeActionKind.QuickFix);
      action.diagnostics = [toDiagnostic(document, finding)];
      if (fix.kind === 'move-to-secret' || fix.kind === 'set-secret') action.command = commandOf(scope, fix);
      else action.edit = replacement(document, editFor(text, span, fix));
      return action;
    });
}

function titleOf(fix: FindingFix): string {
  switch (fix.kind) {
    case 'convert':
      return `Convert "${fix.key}" to Patchbay's spelling`;
    case 'replace':
      return `Change to ${fix.text}`;
    case 'set-version':
      return 'Set "version" to 3';
    case 'move-to-secret':
      return 'Move to secret storage';
    case 'set-secret':
      return `Set the secret "${fix.name}"`;
  }
}

function commandOf(scope: Scope, fix: FindingFix & { kind: 'move-to-secret' | 'set-secret' }): vscode.Command {
  const key = serverKey(scope.id, fix.id);
  return fix.kind === 'set-secret'
    ? { title: titleOf(fix), command: 'patchbay.mcpJson.setSecret', arguments: [key, fix.name] }
    : { title: titleOf(fix), command: 'patchbay.moveToSecret', arguments: [key, fix.path] };
}
