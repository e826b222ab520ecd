import { authoredEntry, Project, type Code } from '../../fixtures/authoredServer';
import { until } from '../../support/servers';
import { useWindows, type TestWindow, type TestWindowOptions } from '../../support/testWindow';

export const names = (t: TestWindow) => t.workspace.snapshot().tools.map(({ toolName }) => toolName);
export const offers = (t: TestWindow, tool: string) => until(() => names(t).includes(tool));
export const answers = (t: TestWindow, version: string) =>
  until(async () => (await t.text('a', 'one').catch(() => '')) === version);
export const restarts = (t: TestWindow) => t.logs.filter((line) => line.startsWith('Restarting, since'));
export const warns = (t: TestWindow, text: RegExp) =>
  until(() => t.status('a').warnings.find(({ message }) => text.test(message)));

/** In a `describe`: opens a window on a project whose server `a` is watched. */
export function useProjects() {
  const start = useWindows();
  return async (code: Code = {}, entry: object = authoredEntry(), options: TestWindowOptions = {}) => {
    const t = await start({ servers: { a: entry }, ...options, approve: false });
    const project = new Project(t.folder);
    project.save(code);
    if (options.approve ?? true) await t.approveAll();
    return { t, project };
  };
}
