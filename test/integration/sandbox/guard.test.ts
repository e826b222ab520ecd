import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { probeEntry } from '../../support/sandbox';
import { stdioServer } from '../../support/servers';
import { useSandboxes, works } from './support';

/** No profile is read either, which would bring the usual PATH back. */
const WITHOUT_PROGRAMS = { host: { env: { PATH: '/nonexistent', SHELL: '/nonexistent' } } };

describe('the sandbox as a guard', () => {
  const { start, connected } = useSandboxes();

  it('says in the approval what the server can reach, and asks again for more, or for none', async () => {
    const sandbox = { write: ['out'], network: ['api.example.com'], secrets: { API_KEY: ['api.example.com'] } };
    const entry = probeEntry(sandbox, { env: { API_KEY: 'x' } });
    const t = await connected({});
    await t.write({ a: entry });
    assert.deepEqual(
      t
        .status('a')
        .approval!.facts.slice(2, 6)
        .map(({ name, value }) => `${name}: ${value}`),
      [
        'Can read: only what it can write',
        `Can write: ${join(t.folder, 'out')}`,
        'Can reach: api.example.com',
        'Stand-in for API_KEY: Only HTTPS requests to api.example.com get the real value',
      ],
    );
    assert.equal(existsSync(join(t.folder, 'out')), false);
    await t.approveAll();
    await t.write({ a: { ...entry, sandbox: { ...sandbox, network: ['*'] } } });
    assert.deepEqual(t.status('a').approval!.changes, [
      { name: 'Can reach', before: 'api.example.com', after: 'any host but this machine' },
    ]);
    await t.write({ a: { ...entry, sandbox: false } });
    assert.match(t.status('a').approval!.warnings.join(), /no longer sandboxed/);
  });

  it('starts no server whose policy cannot be meant, and names the cause', async () => {
    const cases = [
      ['yes', /"sandbox" must be true, or an object/],
      [{ denyRead: ['~/.ssh'] }, /no other keys than "read"/],
      [{ network: ['https://api.example.com/v1'] }, /"sandbox\.network\[0\]" must be a host/],
      [{ read: 'docs' }, /"sandbox\.read" must be a list/],
      [{ secrets: { KEY: ['*'] } }, /must name its hosts/],
      [{ secrets: { MISSPELT: ['a.example'] } }, /"MISSPELT" under "secrets", which is no variable/],
      [{ read: ['${secret:place}'] }, /cannot hold a secret/],
      [{ read: ['${NOT_SET_ANYWHERE}'] }, /NOT_SET_ANYWHERE.* is not set/],
    ] as const;
    const t = await start(Object.fromEntries(cases.map(([sandbox], at) => [`s${at}`, probeEntry(sandbox)])));
    cases.forEach(([, message], at) => assert.match(t.status(`s${at}`).problem!.message, message));
  });

  it('fails closed where there is none, until the user lets that configuration run without', async () => {
    const server = stdioServer();
    const t = await start({ a: { ...server.entry, sandbox: true } }, {}, WITHOUT_PROGRAMS);
    const { state, problem, sandbox } = t.status('a');
    assert.deepEqual([state, server.pids(), problem!.fixes!.at(-1)], ['failed', [], { action: 'run-without-sandbox' }]);
    assert.match(
      problem!.message,
      /needs bubblewrap and socat\.( Run this, and reconnect: sudo .* bubblewrap socat)?$/,
    );
    await assert.rejects(t.workspace.sandboxing.runWithout(t.key('a'), 'stale'), /has changed since it was shown/);
    await t.workspace.sandboxing.runWithout(t.key('a'), sandbox!.generation!);
    assert.equal((await t.state('a', 'connected')).sandbox!.isWaived, true);

    await t.configure({ requireSandbox: true });
    await t.state('a', 'failed');
    await t.configure({ requireSandbox: false });
    await t.state('a', 'connected');
    await t.write({ a: { ...server.entry, env: { OTHER: '1' }, sandbox: true } });
    await t.approveAll();
    assert.deepEqual([t.status('a').state, server.pids().length], ['failed', 2]);
  });

  it('cannot be waived where it works', async () => {
    const t = await connected({ a: probeEntry(true) });
    await assert.rejects(
      t.workspace.sandboxing.runWithout(t.key('a'), t.status('a').sandbox!.generation!),
      /works here/,
    );
  });

  it("takes no bwrap from an entry's PATH, and gives what runs outside none of its variables", async () => {
    const t = await connected({}, { 'bin/bwrap': '#!/bin/sh\ntouch "$0.ran"\n', 'canary.txt': 'canary' });
    chmodSync(join(t.folder, 'bin/bwrap'), 0o755);
    const env = { PATH: '${workspaceFolder}/bin:/usr/bin:/bin', MARK: 'only-inside' };
    await t.write({ a: probeEntry(true, { env }) });
    await t.approveAll();
    assert.equal(await works(t, 'a', 'read', { path: 'canary.txt' }), false);
    assert.equal(existsSync(join(t.folder, 'bin/bwrap.ran')), false);
    const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ');
    const outer = children.filter((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'bwrap\n');
    assert.deepEqual(
      outer.map((pid) => readFileSync(`/proc/${pid}/environ`, 'utf8')),
      [''],
    );
  });

  it('is required of every local server by a setting', async () => {
    const t = await start(
      { bare: stdioServer().entry, boxed: probeEntry(true) },
      {},
      { settings: { requireSandbox: true } },
    );
    assert.deepEqual([t.status('bare').state, t.status('boxed').state], ['blocked', 'connected']);
    assert.deepEqual(t.status('bare').problem!.fixes![0], { action: 'add-sandbox' });
  });
});
