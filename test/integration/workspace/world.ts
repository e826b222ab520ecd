import assert from 'node:assert/strict';
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Queue, withDeadline } from '../../../src/contracts/async';
import type { ServerEntry } from '../../../src/contracts/config';
import { serverKey, type Scope } from '../../../src/contracts/identity';
import { PatchbayError } from '../../../src/contracts/problem';
import type { Workspace } from '../../../src/workspace/types';
import { folderScope, startWindow, writeConfig, type TestWindow } from '../../support/testWindow';
import { stdioServer, until } from '../../support/servers';

/** With how often each is drawn. */
export const ACTIONS = {
  ...{ call: 14, cancel: 1, crash: 1, kill: 1, restart: 1, reopen: 1 },
  ...{ edit: 2, approve: 5, secret: 2, remove: 1, enable: 1, switchOff: 2, start: 1 },
  ...{ openGuest: 3, closeGuest: 1, share: 2, folders: 1, policy: 1 },
};
export type Action = keyof typeof ACTIONS;

const CANARY = 'canary-7f3a9c41d2e8';
const SWITCHES = ['t0', 't1', 't2'];
const STEP_DEADLINE_MS = 100_000;
/** The last argument of a launch, which names its configuration and, for some, its folder. */
const LAUNCH = /v\d+@[\w-]*/;

interface Window {
  readonly t: TestWindow;
  /** Every folder that has been its first, the present one last. */
  readonly firstFolders: string[];
}

/** A window's own workspace, or one of its guests. */
interface Client {
  readonly window: Window;
  readonly workspace: Workspace;
}

/** One server, as one client sees it. */
interface Subject extends Client {
  readonly scope: Scope;
  readonly id: string;
  readonly key: string;
}

interface Call extends Subject {
  readonly tool: string;
  readonly launch?: string;
  readonly isPrivate: boolean;
  readonly isBlocked: boolean;
  /** The process that the answer says it came from. */
  answeredBy?: number;
}

/**
 * Three windows: two folders on one host, and the first folder again on a second host. Each folder has a server `a`,
 * and the user has `u`. It notes what was asked and allowed, to compare with what the servers' processes recorded.
 */
export class World {
  answered = 0;
  private readonly server = stdioServer({ tools: ['env', 'slow', 'crash', ...SWITCHES] });
  private windows: Window[] = [];
  private guests: Client[] = [];
  private readonly everOpened: Client[] = [];
  private readonly steps: Promise<void>[] = [];
  private readonly faults: unknown[] = [];
  private readonly calls: Call[] = [];
  private readonly approved = new Set<string>();
  private readonly rootless = new Set<string>();
  private readonly switchedOff: { core: unknown; key: string; tool: string; at: number; nextCall: number }[] = [];
  /** A server that is added again keeps its switches off, so the two must not overlap. */
  private readonly switching = new Queue();
  private readonly shown: string[] = [];
  private readonly snapshots = new Map<Workspace, { revision: number; text: string }>();
  private serial = 0;

  private constructor(private readonly first: TestWindow) {}

  static async open(): Promise<World> {
    const world = new World(await startWindow());
    const { first } = world;
    writeConfig(first.scope, { a: world.newEntry(0) });
    writeConfig(folderScope(join(first.root, 'other')), { a: world.newEntry(1) });
    writeConfig(first.userScope, { u: world.newEntry(0) });
    await first.workspace.reload();
    world.windows = [first, await first.openFolder('other'), await first.openWindow()].map((t) => world.adopt(t));
    await world.makeReady();
    return world;
  }

  /** Never rejects: what goes wrong in an unclear way is a fault, which `finishSteps` reports. */
  perform(action: Action, pick: number): Promise<void> {
    const subjects = this.subjects();
    const work = this.act(action, subjects[pick % subjects.length]!, Math.floor(pick / subjects.length));
    const step = withDeadline(work, STEP_DEADLINE_MS, () => assert.fail(`"${action}" never ended.`)).then(
      () => undefined,
      (error: unknown) => {
        const isClear = error instanceof PatchbayError && error.problem.kind !== 'internal';
        if (isClear && (error.problem.kind !== 'cancelled' || action === 'cancel')) this.show(error.problem);
        else this.faults.push(error);
      },
    );
    this.steps.push(step);
    return step;
  }

  async finishSteps(): Promise<void> {
    await Promise.all(this.steps);
    assert.ifError(this.faults[0]);
  }

  /** Once all is approved again everyone gets an answer, from one process exactly where their leases are equal. */
  async assertSharingAtRest(): Promise<void> {
    await this.makeReady();
    const leases = new Map<string, number>();
    for (const subject of this.subjects()) {
      const { window, workspace, key } = subject;
      const { pid, launch } = await this.call(subject, 'env');
      const client = this.everOpened.findIndex((each) => each.workspace === workspace);
      const lease = JSON.stringify([
        ...[window.t.core === this.first.core, key, launch],
        this.rootless.has(launch.split('@')[0]!) || this.windows.indexOf(window),
        workspace.edits.read(key)?.entry?.share === false && client,
      ]);
      assert.equal(pid, leases.get(lease) ?? pid, `Equal leases have two processes: ${lease}`);
      leases.set(lease, pid);
    }
    assert.equal(new Set(leases.values()).size, leases.size, `Unequal leases share: ${[...leases].join(' ')}`);
    const owners = new Set(leases.values());
    await until(() => this.server.running().every((pid) => owners.has(pid)), 30_000);
  }

  async closeHosts(): Promise<void> {
    for (const { t } of this.windows) {
      // Another window's call may not have been read to its end yet.
      const records = t.workspace.activity.records().filter(({ id }) => t.workspace.activity.details(id));
      assert.ok(!records.some(({ outcome }) => outcome === 'running'), 'A call has not ended.');
      this.show(records.map(({ id }) => t.workspace.activity.details(id)));
    }
    await Promise.all(this.windows.map(({ t }) => t.core.dispose()));
  }

  assertHistory(): void {
    assert.ifError(this.faults[0]);
    assert.deepEqual(this.server.running(), [], 'A process is left.');
    const starts = this.server.events('start');
    for (const { args } of starts) assert.ok(this.approved.has(args!.at(-1)!), `${args} ran unapproved.`);

    const received = this.server.calls().map(({ pid, params, at }) => {
      const start = starts.findLast((each) => each.pid === pid && each.at <= at)!;
      return { start, call: this.calls[params!.arguments!.index as number]! };
    });
    assert.equal(new Set(received.map(({ call }) => call)).size, received.length, 'A call was sent twice.');
    for (const { start, call } of received) {
      const { window, workspace, key, tool } = call;
      const { activity } = workspace;
      const index = this.calls.indexOf(call);
      assert.ok(
        activity.records().some(({ id }) => activity.details(id)?.arguments.index === index),
        'A call was not recorded.',
      );
      assert.equal(start.args!.at(-1), call.launch, 'A call moved to another configuration.');
      assert.equal(start.pid, call.answeredBy ?? start.pid, "A call got another's answer.");
      assert.ok(!call.isBlocked, 'A call got past the policy.');
      const off = this.switchedOff.find(
        (each) => each.core === window.t.core && each.key === key && each.tool === tool,
      );
      assert.ok(!off || (index < off.nextCall && start.at <= off.at), 'A tool that was switched off was called.');
      for (const { call: other } of received.filter((each) => each.start === start)) {
        assert.ok(other.key === key && other.window.t.core === window.t.core, 'A process served a stranger.');
        assert.ok(!call.isPrivate || other.workspace === workspace, 'A private instance served another caller.');
        const hasRoots = !this.rootless.has(call.launch!.split('@')[0]!);
        assert.ok(!hasRoots || other.window === window, "An instance with one window's roots served another.");
      }
    }

    const { root } = this.first;
    const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => join(root, name));
    const stored = files.flatMap((path) => (statSync(path).isFile() ? readFileSync(path, 'utf8') : []));
    const logs = this.everOpened.flatMap(({ window }) => window.t.logs);
    assert.ok(logs.some((line) => line.includes('My token is')));
    assert.equal(
      [...stored, ...logs, ...this.shown].find((text) => text.includes(CANARY)),
      undefined,
    );
  }

  dispose(): Promise<void> {
    return this.first.dispose();
  }

  private async act(action: Action, subject: Subject, pick: number): Promise<unknown> {
    const { window, key } = subject;
    const { t } = window;
    const { edits } = t.workspace;
    const status = t.workspace.server(key);
    this.look(subject.workspace);
    if (!status) return this.add(subject);
    switch (action) {
      case 'call':
        return this.call(subject, pick % 2 ? 'env' : SWITCHES[pick % 3]!, { byName: pick % 5 === 0 });
      case 'cancel':
        return this.call(subject, 'slow', { signal: AbortSignal.timeout(pick % 100) });
      case 'crash':
        return this.call(subject, 'crash');
      case 'kill':
        return this.kill(pick);
      case 'restart':
        return t.workspace.restart(key);
      case 'reopen':
        return this.reopenSecondHost();
      case 'edit':
        return edits.update(key, (entry) => ({ ...entry, ...this.newEntry(pick) }));
      case 'approve':
        return Promise.all(this.subjects().flatMap((each) => (each.window === window ? this.approve(each) : [])));
      case 'secret':
        return this.setSecret(subject);
      case 'remove':
        return edits.remove(key);
      case 'enable':
        return edits.setEnabled(key, !status.enabled);
      case 'switchOff':
        return this.switchOff(subject, SWITCHES[pick % 3]!);
      case 'start':
        return edits.update(key, (entry) => ({ ...entry, start: entry.start === 'on-demand' ? 'eager' : 'on-demand' }));
      case 'share':
        return edits.update(key, (entry) => ({ ...entry, share: entry.share === false }));
      case 'openGuest':
        return this.openGuest(window);
      case 'closeGuest':
        return this.guests.splice(pick % this.guests.length, 1)[0]?.workspace.close();
      case 'folders':
        return this.configure(window, pick % 3);
      case 'policy':
        return this.configure(window, 0, t.settings.policy.access === 'none' || pick % 2 ? 'all' : 'none');
    }
  }

  private subjects(): Subject[] {
    const clients = [...this.windows.map((window) => ({ window, workspace: window.t.workspace })), ...this.guests];
    return clients.flatMap((client) =>
      Object.entries({ a: client.window.t.scope, u: client.window.t.userScope }).map(([id, scope]) => ({
        ...{ ...client, scope, id },
        key: serverKey(scope.id, id),
      })),
    );
  }

  private newEntry(pick: number): ServerEntry {
    const version = `v${++this.serial}`;
    const hasRoots = pick % 2 === 1;
    if (!hasRoots) this.rootless.add(version);
    const { command, args } = this.server.entry;
    const careless = ['--import', 'data:text/javascript,console.error("My token is",process.env.TOKEN)'];
    const launch = `${version}@${pick % 3 === 2 ? '${workspaceFolderBasename}' : ''}`;
    return { command, args: [...careless, ...args, launch], env: { TOKEN: '${secret:token}' }, roots: hasRoots };
  }

  private adopt(t: TestWindow): Window {
    const window = { t, firstFolders: [t.scope.name] };
    this.follow({ window, workspace: t.workspace });
    return window;
  }

  private follow(client: Client): void {
    this.everOpened.push(client);
    client.workspace.onDidChange(() => this.look(client.workspace));
  }

  private look(workspace: Workspace): void {
    const snapshot = workspace.snapshot();
    const now = { revision: snapshot.revision, text: JSON.stringify(snapshot.tools) };
    const before = this.snapshots.get(workspace) ?? now;
    this.snapshots.set(workspace, now);
    this.show([workspace.servers(), workspace.overview(), now]);
    const parts = [snapshot, snapshot.tools, ...snapshot.tools.flatMap((tool) => [tool, tool.inputSchema])];
    if (!parts.every((part) => Object.isFrozen(part))) this.faults.push(new Error('A snapshot can be changed.'));
    if (now.revision < before.revision || (now.revision === before.revision && now.text !== before.text)) {
      this.faults.push(new Error(`Revision ${now.revision} follows ${before.revision}, with other tools.`));
    }
  }

  private show(value: unknown): void {
    this.shown.push(JSON.stringify(value));
  }

  private async call(
    subject: Subject,
    tool: string,
    { byName, signal }: { byName?: boolean; signal?: AbortSignal } = {},
  ): Promise<{ pid: number; launch: string }> {
    const { window, workspace, key, scope } = subject;
    if (byName) await workspace.findTool({ serverKey: key, directName: tool });
    const call: Call = {
      ...{ ...subject, tool },
      launch: LAUNCH.exec(workspace.server(key)?.target ?? '')?.[0],
      isPrivate: workspace.edits.read(key)?.entry?.share === false,
      isBlocked: window.t.settings.policy.access === 'none',
    };
    const index = this.calls.push(call) - 1;
    const since = window.firstFolders.length - 1;
    const reply = await workspace.call(key, tool, { index }, { name: 'Test', signal });
    this.show(reply);
    this.answered++;
    const answer = JSON.parse((reply.result.content[0] as { text: string }).text);
    if (tool !== 'env') assert.deepEqual(answer, { tool, arguments: { index } }, "A call got another's answer.");
    else {
      call.answeredBy = answer.pid;
      const folder = answer.args.at(-1).split('@')[1];
      const own = scope.folder ? [scope.name] : window.firstFolders.slice(since);
      assert.ok(folder === '' || own.includes(folder), `A call in ${own} was answered from ${folder}.`);
      if (scope.folder) assert.equal(realpathSync(answer.cwd), realpathSync(scope.folder));
    }
    return { pid: answer.pid, launch: call.launch! };
  }

  private kill(pick: number): void {
    const running = this.server.running();
    try {
      if (running.length > 0) process.kill(running[pick % running.length]!, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  }

  private async approve({ window: { t }, key }: Subject): Promise<void> {
    const status = t.workspace.server(key);
    if (!status?.approval) return;
    this.approved.add(LAUNCH.exec(status.target!)![0]);
    await t.workspace.trust.approve(key, status.approval.hash);
  }

  private setSecret({ window, key }: Subject): Promise<void> {
    return window.t.workspace.edits.setSecret(key, 'token', `${CANARY}-${++this.serial}`);
  }

  private add({ window, scope, id, key }: Subject): Promise<unknown> {
    return this.switching.run(() => {
      const excludeTools = this.switchedOff.filter((each) => each.key === key).map(({ tool }) => tool);
      const entry = { ...this.newEntry(this.serial), excludeTools };
      return window.t.workspace.edits.add(scope.id, [{ id, entry, secrets: { token: `${CANARY}-${this.serial}` } }]);
    });
  }

  private async switchOff(subject: Subject, tool: string): Promise<unknown> {
    const { window, key } = subject;
    await this.switching.run(async () => {
      await window.t.workspace.edits.setToolsEnabled(key, [tool], false);
      this.switchedOff.push({ core: window.t.core, key, tool, at: Date.now(), nextCall: this.calls.length });
    });
    return this.call(subject, tool);
  }

  private async openGuest(window: Window): Promise<void> {
    const guest = { window, workspace: await window.t.workspace.openGuest() };
    this.follow(guest);
    if (this.windows.includes(window)) this.guests.push(guest);
  }

  /** Its own folder alone, or with one more after or before it. */
  private configure({ t, firstFolders }: Window, layout: number, access = t.settings.policy.access): Promise<void> {
    const extra = folderScope(join(t.root, `extra-${t.scope.name}`));
    const folders = [[t.scope], [t.scope, extra], [extra, t.scope]][layout]!;
    firstFolders.push(folders[0]!.name);
    return t.configure({ policy: { access } }, folders);
  }

  private async reopenSecondHost(): Promise<void> {
    const [window] = this.windows.splice(2);
    if (!window) return;
    this.guests = this.guests.filter((guest) => guest.window !== window);
    this.windows.push(this.adopt(await window.t.reopen()));
  }

  /** Does what the user would, until every client has every server and all agree on the files. */
  private async makeReady(): Promise<void> {
    for (const window of this.windows) await this.configure(window, 0, 'all');
    for (const subject of this.subjects().filter(({ window, workspace }) => workspace === window.t.workspace)) {
      const { workspace, key } = subject;
      await workspace.reload();
      if (!workspace.server(key)) await this.add(subject);
      await workspace.edits.setEnabled(key, true);
    }
    for (const { t } of this.windows) await t.workspace.reload();
    await until(async () => {
      for (const subject of this.subjects()) {
        const status = subject.workspace.server(subject.key)!;
        if (status.state === 'connected' || status.state === 'idle') continue;
        if (subject.workspace !== subject.window.t.workspace) return false;
        if (status.state === 'needs-secret') await this.setSecret(subject);
        if (status.state === 'failed') await subject.workspace.restart(subject.key);
        await this.approve(subject).catch((error: PatchbayError) => assert.equal(error.problem.kind, 'approval'));
        return false;
      }
      return true;
    });
  }
}
