import type { CreateMessageRequestParams } from '@modelcontextprotocol/client';
import * as vscode from 'vscode';
import { modelKey, modelsToTry, usableModels } from '../../tools/samplingModel';
import { pickOne } from '../pick';

const SETTING = 'patchbay.samplingModel';

export async function modelsFor({
  modelPreferences,
}: CreateMessageRequestParams): Promise<[vscode.LanguageModelChat, ...vscode.LanguageModelChat[]]> {
  return modelsToTry(await vscode.lm.selectChatModels(), chosenKey(), modelPreferences?.hints);
}

/** The models on offer, or the user's choice among them. */
export function onDidChangeModels(listener: () => unknown): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.lm.onDidChangeChatModels(listener),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && listener()),
  );
}

export async function chooseModel(): Promise<void> {
  const models = await vscode.lm.selectChatModels();
  const automatic = { key: '', label: 'Automatic', about: `now ${modelsToTry(models, '')[0].name}` };
  const rows = usableModels(models).map((model) => ({
    key: modelKey(model),
    label: model.name,
    about: modelKey(model),
  }));
  const options = { title: 'Choose Model for Servers', placeHolder: 'For the servers that you allow to use a model' };
  const picked = await pickOne(
    [automatic, ...rows],
    { ...options, matchOnDescription: true },
    ({ key, label, about }) => ({
      label,
      description: key === chosenKey() ? `${about} · current` : about,
    }),
  );
  if (!picked) return;
  await vscode.workspace.getConfiguration().update(SETTING, picked.key || undefined, vscode.ConfigurationTarget.Global);
}

function chosenKey(): string {
  const value = vscode.workspace.getConfiguration().get(SETTING);
  return typeof value === 'string' ? value.trim() : '';
}
