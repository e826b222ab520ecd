import assert from 'node:assert/strict';
import type { CheckReport } from '../../../src/contracts/check';
import { answerWith, stdioServer, type ServerOptions } from '../../support/servers';
import { useWindows } from '../../support/testWindow';
import { HOSTS, useMachines } from '../cli/machine';

const tool = (name: string, properties: object = {}, more: object = {}) => ({
  ...{ name, description: 'A tool.' },
  inputSchema: { type: 'object', properties, ...more },
});
const SLOPPY: ServerOptions = {
  stdout: 'Listening!\n',
  tools: [tool('fine'), tool('notes.add', { tags: { type: 'array' } }), tool('far', { a: { $ref: 'other.json' } })],
};

describe('the check report', () => {
  const start = useWindows();
  async function findingsOf(options: ServerOptions) {
    const window = await start({ servers: { a: stdioServer(options).entry } });
    const { findings } = (await window.workspace.check(window.key('a')))!;
    return findings.map(({ severity, code, tool, places = [] }) => [severity, code, tool ?? '-', ...places].join(' '));
  }

  it('says which repair each schema needs, and where', async () => {
    const tools = [
      tool('deep', { 'a/b': { anyOf: [{ type: 'null' }, { type: 'array' }] }, c: { type: 'array' } }),
      tool(
        'shared',
        { p: { $ref: '#/$defs/P' } },
        { $defs: { P: { type: 'object', properties: { x: { type: 'int' } } } } },
      ),
      tool('either', {}, { anyOf: [{ required: ['a'] }, { required: ['b'] }] }),
      tool('tree', { child: { $ref: '#' } }),
      { name: 'silent', inputSchema: { type: 'object' } },
    ];
    assert.deepEqual(await findingsOf({ tools }), [
      'error schema deep #/properties/a~1b/anyOf/1 #/properties/c',
      'error schema shared #/$defs/P/properties/x',
      'error schema either',
      'warning schema shared #/properties/p',
      'warning schema tree #/properties/child',
      'warning description silent',
    ]);
  });

  it('finds bad names, and tools that are dropped', async () => {
    const [long, tooLong, fits] = ['l'.repeat(45), 't'.repeat(65), 'f'.repeat(44)];
    const tools = [...['a b', long, tooLong, fits, 'twice'].map((name) => tool(name)), tool('twice', { a: {} }), {}];
    assert.deepEqual(await findingsOf({ tools }), [
      'error dropped twice',
      'error dropped (tool 7 of the list)',
      'error name a b',
      `error name ${tooLong}`,
      `warning name ${long}`,
    ]);
  });

  it('lists slips in the protocol, also those that only a call brings out', async () => {
    const server = stdioServer({
      tools: ['echo'],
      wire: { 'tools/list': '{"id":$ID,"result":$RESULT}', 'tools/call': answerWith('{"sum":3}') },
    });
    const window = await start({ servers: { a: server.entry } });
    const messages = async () =>
      (await window.workspace.check(window.key('a')))!.findings.map(({ message }) => message).join('\n');
    assert.match(await messages(), /^The server leaves out "jsonrpc"[^\n]*$/);
    await window.call('a', 'echo');
    assert.match(await messages(), /answers a call with bare data/);
  });

  it('only warns of what the protocol allows, or most clients take', async () => {
    const tools = [{ ...tool('odd', {}, { $schema: 7 }), description: 'A \uFFFD.' }];
    assert.deepEqual(await findingsOf({ tools }), ['warning protocol -', 'warning schema odd #']);
    const wire = { 'tools/list': '{"id":$ID,"result":$RESULT}' };
    assert.deepEqual(await findingsOf({ tools: ['echo'], wire }), ['error protocol -']);
  });

  it('warns of what costs too much', async () => {
    const tools = [{ ...tool('wordy'), description: 'word '.repeat(20_000) }];
    assert.deepEqual(await findingsOf({ tools, toolCount: 80 }), [
      'warning cost -',
      'warning cost -',
      'warning cost wordy',
    ]);
  });
});

describe('patchbay check --server', () => {
  const machineWith = useMachines();

  for (const host of HOSTS) {
    it(`reports the server as it is now, and fails, with ${host}`, async () => {
      const server = stdioServer({ tools: [tool('fine')], silentChanges: true });
      const machine = await machineWith(host, { servers: { notes: server.entry } });
      await machine.saveSettings({ terminalAgents: host === 'a window' });
      const clean = await machine.run(['check', '--server', 'notes']);
      assert.match(clean.stdout, /^fine +\d+ tokens\n\nnotes: 0 errors, 0 warnings; 1 tool, about \d+ tokens\n$/);
      assert.equal(clean.code, 0);

      server.update(SLOPPY);
      const text = await machine.run(['check', '--server', 'notes']);
      assert.match(text.stdout, /^error: notes\.add: .*Gave "items".* At #\/properties\/tags$/m);
      const json = await machine.run(['check', '--server', 'notes', '--json']);
      const report: CheckReport = JSON.parse(json.stdout);
      assert.deepEqual(
        [text.code, json.code, report.findings.map(({ code }) => code), report.tools.map(({ name }) => name)],
        [1, 1, ['stdout', 'dropped', 'name', 'schema'], ['notes.add', 'fine']],
      );
      assert.deepEqual(server.calls(), []);
    });
  }

  it('fails on warnings only when strict', async () => {
    const machine = await machineWith('no window', {
      servers: { a: stdioServer({ tools: [tool('l'.repeat(50))] }).entry },
    });
    const runs = [
      await machine.run(['check', '--server', 'a']),
      await machine.run(['check', '--server', 'a', '--strict']),
    ];
    assert.deepEqual(
      runs.map(({ code }) => code),
      [0, 1],
    );
  });

  it('passes no server that it could not start, and starts none that is not approved', async () => {
    const [broken, unapproved] = [stdioServer(), stdioServer()];
    const servers = { broken: broken.entry, off: { ...broken.entry, enabled: false } };
    const machine = await machineWith('a window', { servers });
    await machine.window.write({ ...servers, unapproved: unapproved.entry });
    broken.update({ exitAtStart: 1, stderr: 'SyntaxError: oops\n' });
    for (const [args, code, message] of [
      [['broken'], 1, /SyntaxError: oops/],
      [['off'], 1, /disabled|switched off/i],
      [['unapproved'], 3, /patchbay approve unapproved/],
      [['nope'], 2, /nope/],
      [['broken', 'mcp.json'], 2, /not both/],
    ] as const) {
      const run = await machine.run(['check', '--server', ...args]);
      assert.match(run.stderr, message);
      assert.deepEqual([run.code, run.stdout], [code, '']);
    }
    assert.deepEqual(unapproved.pids(), []);
  });
});
