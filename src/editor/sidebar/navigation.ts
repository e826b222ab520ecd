import * as vscode from 'vscode';
import { Emitter } from '../../contracts/events';
import type { Route } from '../../contracts/messages';

export const VIEW_ID = 'patchbay.sidebar';

const requests = new Emitter<Route>();

export const onDidRequestView = requests.event;

/** Opens the sidebar at a view, and gives it the keyboard. */
export async function showView(route: Route): Promise<void> {
  requests.fire(route);
  await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
}
