import { join } from 'node:path';
import { until, type Editor } from './support';

/** Notes the editor's debug sessions and their stops, and connects `debugpy` sessions as the Python Debugger does. */
export function followDebugging(editor: Editor): Promise<void> {
  return editor.run(({ vscode, state }) => {
    Object.assign(state, { sessions: new Set(), stops: [], configurations: [] });
    vscode.debug.onDidStartDebugSession((session) => {
      state.sessions.add(session);
      state.configurations.push(session.configuration);
    });
    vscode.debug.onDidTerminateDebugSession((session) => state.sessions.delete(session));
    vscode.debug.registerDebugAdapterTrackerFactory('*', {
      createDebugAdapterTracker: (session) => ({
        onDidSendMessage: ({ event, body }) => event === 'stopped' && state.stops.push({ session, ...body }),
      }),
    });
    vscode.debug.registerDebugAdapterDescriptorFactory('debugpy', {
      createDebugAdapterDescriptor: ({ configuration: { connect } }) =>
        new vscode.DebugAdapterServer(connect.port, connect.host),
    });
  });
}

/** Replaces all breakpoints. */
export function setBreakpoints(editor: Editor, file: string, ...lines: number[]): Promise<void> {
  return editor.run(
    ({ vscode }, path, lines) => {
      vscode.debug.removeBreakpoints(vscode.debug.breakpoints);
      const at = (line: number) => new vscode.Location(vscode.Uri.file(path), new vscode.Position(line - 1, 0));
      vscode.debug.addBreakpoints(lines.map((line) => new vscode.SourceBreakpoint(at(line))));
    },
    join(editor.workspace, file),
    lines,
  );
}

/** For one that is set while the server runs. */
export async function breakpointIsBound(editor: Editor): Promise<void> {
  await until('the breakpoint to be bound', () =>
    editor.run(async ({ vscode, state }) => {
      const asked = [...state.sessions].map((each) => each.getDebugProtocolBreakpoint(vscode.debug.breakpoints[0]));
      return (await Promise.all(asked)).some((breakpoint) => breakpoint?.verified);
    }),
  );
}

/** Waits for the next stop, and resolves to its place as `file:line`. */
export function nextStop(editor: Editor): Promise<string> {
  return until('a stop at a breakpoint', () =>
    editor.run(async ({ state }) => {
      if (state.stops.length === 0) return undefined;
      const { session, threadId } = (state.stop = state.stops.shift());
      const [{ source, line }] = (await session.customRequest('stackTrace', { threadId })).stackFrames;
      return `${source.path.split(/[\\/]/).at(-1)}:${line}`;
    }),
  );
}

export async function goOn(editor: Editor): Promise<void> {
  await editor.run(({ state: { stop } }) => stop.session.customRequest('continue', { threadId: stop.threadId }));
}

/** Without the sessions that a debugger adds below them, or the number that the editor adds while the last one ends. */
export function sessionNames(editor: Editor): Promise<string[]> {
  return editor.run(({ state }) =>
    [...state.sessions].filter((each) => !each.parentSession).map(({ name }) => name.replace(/ \d+$/, '')),
  );
}
