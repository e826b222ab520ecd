import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import type { Draft } from '../../../src/contracts/messages/editor';
import { isPlain, type Pair, type ServerForm } from '../../../src/contracts/messages/serverForm';
import { EditorSession } from '../../../src/editor/sidebar/serverEditor/session';
import { useManagers, type TestManager } from '../../support/manager';
import { startHttpServer, stdioServer, until } from '../../support/servers';

const CANARY = 'c4n4ry7Kq2Lm9Xz5Vb8Nw3';
const URL = 'http://127.0.0.1:9/mcp';

/** The editor as the webview uses it, with everything that the webview is told. */
class Page {
  readonly session: EditorSession;
  readonly told: unknown[] = [];
  draft: Draft;

  constructor(t: TestManager, id?: string) {
    this.session = new EditorSession(t.manager, id && t.key(id));
    this.draft = { form: this.hear(this.session.opened).form };
  }

  get form() {
    return this.draft.form;
  }

  set(change: Partial<ServerForm>) {
    this.draft = { ...this.draft, form: { ...this.form, ...change } };
    return this;
  }

  setVariable(name: string, change: Partial<Pair>) {
    return this.set({ env: this.form.env.map((pair) => (pair.name === name ? { ...pair, ...change } : pair)) });
  }

  async paste(text: string, pick?: string) {
    const answer = this.hear(await this.session.paste(this.form, text, pick));
    if ('form' in answer) this.draft = { form: answer.form };
    return answer;
  }

  switchView() {
    const { value, problems } = this.hear(this.session.convert(this.draft));
    assert.ok(value, JSON.stringify(problems));
    this.draft = value;
    return this;
  }

  editJson(change: (entry: any) => unknown) {
    const entry = JSON.parse(this.switchView().draft.json!);
    change(entry);
    this.draft = { ...this.draft, json: JSON.stringify(entry) };
    return this;
  }

  problems() {
    return this.hear(this.session.check(this.draft)).map(({ path, message }) => `${path.join('.')}: ${message}`);
  }

  async save() {
    assert.equal(this.hear(await this.session.save(this.draft)).problems, undefined);
  }

  assertNeverTold(text: string) {
    assert.ok(!JSON.stringify(this.told).includes(text), JSON.stringify(this.told));
  }

  private hear<T>(value: T): T {
    this.told.push(value);
    return value;
  }
}

const fileOf = (t: TestManager) => readFileSync(t.scope.configPath, 'utf8');
const savedEntry = (t: TestManager, id: string) => t.manager.edits.read(t.key(id))?.entry;

/** What the server's process really gets. */
async function launchOf(t: TestManager, id: string) {
  await t.approveAll();
  await t.state(id, 'connected');
  const { env } = JSON.parse(await t.text(id, 'env'));
  return env as Record<string, string>;
}

describe('the server editor', () => {
  const start = useManagers();
  const storedValues = (t: TestManager) => JSON.stringify([...(t.host.secrets as any).values.values()]);

  /** A running server with a stored `API_KEY` and a plain `LOG_LEVEL`. */
  async function startSaved() {
    const server = stdioServer();
    const entry = { ...server.entry, env: { API_KEY: '${secret:key}', LOG_LEVEL: 'warn' } };
    const t = await start({ servers: { s: entry }, secrets: { s: { key: CANARY } } });
    return { t, entry, page: new Page(t, 's') };
  }

  describe('for a new server', () => {
    for (const [text, expected] of [
      [
        'node "my server.js" --port 80',
        { command: 'node', args: ['my server.js', '--port', '80'], protocol: 'legacy' },
      ],
      [URL, { url: URL, protocol: 'auto' }],
      [`"a": { "type": "sse", "url": "${URL}" }`, { url: URL, transport: 'sse', protocol: 'legacy' }],
    ] as const) {
      it(`fills the form from ${text}, and saves it unapproved with protocol ${expected.protocol}`, async () => {
        const t = await start();
        const page = new Page(t).set({ id: 'new' });
        await page.paste(text);
        await page.save();
        assert.deepEqual(savedEntry(t, 'new'), expected);
        await t.state('new', 'needs-approval');
      });
    }

    it('asks which of several pasted servers is meant, and says why a text is none', async () => {
      const page = new Page(await start());
      const text = JSON.stringify({ mcpServers: { a: { command: 'one' }, b: { command: 'two' } } });
      assert.deepEqual(await page.paste(text), { choices: ['a', 'b'] });
      await page.paste(text, 'a');
      await page.paste(text, 'b');
      assert.deepEqual([page.form.id, page.form.fields.command], ['b', 'two']);
      await assert.rejects(page.paste('{ "a": 1 }'), /No MCP server was found/);
    });

    it('puts each problem at its field, and writes nothing', async () => {
      const t = await start({ servers: { taken: { command: 'node' } }, approve: false });
      const before = fileOf(t);
      const headers = ['a b', 'X-A', 'x-a', ''].map((name) => ({ name, value: '1' }));
      const page = new Page(t).set({ id: 'taken', kind: 'remote', fields: { url: URL }, headers });
      assert.deepEqual(
        page.problems().map((line) => line.split(': ')[0]),
        ['id', 'headers.x-a', 'headers.', 'headers.a b'],
      );
      assert.match(
        page
          .set({ id: '__proto__', headers: [], fields: { url: 'ftp://x' } })
          .problems()
          .join('\n'),
        /^id: .*reserved.*\nurl: /,
      );
      assert.ok((await page.session.save(page.draft)).problems);
      assert.equal(fileOf(t), before);
    });

    it("drops the other type's fields", async () => {
      const t = await start();
      const fields = { command: 'node', args: ['a'], url: URL };
      await new Page(t).set({ id: 's', kind: 'remote', fields, env: [{ name: 'A', value: '1' }] }).save();
      assert.deepEqual(savedEntry(t, 's'), { url: URL, protocol: 'auto' });
    });
  });

  describe('with values', () => {
    it('preselects Plain only for what is clearly no credential', () => {
      const plain = { LOG_LEVEL: 'warn', PORT: '', TOKEN: '${env:TOKEN}', Authorization: 'Bearer ${secret:t}' };
      const secret = { API_KEY: '', PASSWORD: 'pa${x}ss', THING: CANARY, DB: 'postgres://u:hunter2@localhost/db' };
      for (const [name, value] of Object.entries(plain)) assert.ok(isPlain({ name, value }), name);
      for (const [name, value] of Object.entries(secret)) assert.ok(!isPlain({ name, value }), name);
    });

    it('stores what is not plain, and writes what is', async () => {
      const t = await start();
      const env = [
        { name: 'API_KEY', value: CANARY },
        { name: 'LOG_LEVEL', value: 'warn' },
        { name: 'REGION', value: 'eu${x}', plain: false },
        { name: 'PUBLIC_TOKEN', value: 'published-anyway', plain: true },
      ];
      const page = new Page(t).set({ id: 's', fields: stdioServer().entry, env });
      await page.switchView().switchView().save();
      assert.deepEqual(savedEntry(t, 's')?.env, {
        API_KEY: '${secret:API_KEY}',
        LOG_LEVEL: 'warn',
        REGION: '${secret:REGION}',
        PUBLIC_TOKEN: 'published-anyway',
      });
      assert.equal((await launchOf(t, 's')).REGION, 'eu${x}');
      assert.ok(storedValues(t).includes(CANARY));
      page.assertNeverTold(CANARY);
      page.assertNeverTold('published-anyway');
    });

    it('sends a typed header to its server alone', async () => {
      const server = await startHttpServer({ requireHeaders: { authorization: `Bearer ${CANARY}` } });
      try {
        const t = await start();
        const headers = [{ name: 'Authorization', value: `Bearer ${CANARY}` }];
        await new Page(t).set({ id: 's', kind: 'remote', fields: { url: server.url }, headers }).save();
        assert.deepEqual(savedEntry(t, 's')?.headers, { Authorization: 'Bearer ${secret:token}' });
        await t.approveAll();
        await t.state('s', 'connected');
      } finally {
        await server.stop();
      }
    });

    it('keeps a map that is left out', async () => {
      const { t, page, entry } = await startSaved();
      await page.editJson((json) => delete json.env).save();
      assert.deepEqual(savedEntry(t, 's'), entry);
    });

    it('keeps the value of a key that is empty', async () => {
      const { t, page, entry } = await startSaved();
      await page.editJson((json) => (json.env = { API_KEY: '', LOG_LEVEL: '' })).save();
      assert.deepEqual(savedEntry(t, 's'), entry);
      assert.ok(storedValues(t).includes(CANARY));
      page.assertNeverTold(CANARY);
    });

    it('removes a key that is left out, and its secret', async () => {
      const { t, page } = await startSaved();
      await page.editJson((json) => delete json.env.API_KEY).save();
      assert.deepEqual(savedEntry(t, 's')?.env, { LOG_LEVEL: 'warn' });
      assert.ok(!storedValues(t).includes(CANARY));
    });

    it('replaces a stored value under its name, with no second approval', async () => {
      const { t, page, entry } = await startSaved();
      await page.setVariable('API_KEY', { value: 'another value' }).save();
      assert.deepEqual(savedEntry(t, 's'), entry);
      assert.ok(storedValues(t).includes('another value') && !storedValues(t).includes(CANARY));
      await t.state('s', 'connected');
    });

    it('never copies a stored value into the file', async () => {
      const { page } = await startSaved();
      assert.match(
        page.setVariable('API_KEY', { plain: true }).problems().join(),
        /^env.API_KEY: A stored secret is never/,
      );
    });
  });

  describe('with a credential in plain text', () => {
    const PLACES = {
      'a variable': { command: 'node', env: { API_KEY: CANARY } },
      'a variable whose name says nothing': { command: 'node', env: { THING: CANARY } },
      'a default': { command: 'node', env: { TOKEN: `\${env:X:-${CANARY}}` } },
      'a variable and a bare argument': { command: 'node', args: [CANARY], env: { TOKEN: CANARY } },
      'a nameless variable and a bare argument': { command: 'node', args: [CANARY], env: { THING: CANARY } },
      'a flag': { command: 'node', args: ['--token', CANARY] },
      'a whole command line': { command: `TOKEN=${CANARY} node server.js --api-key=${CANARY}` },
      'a connection string': { command: 'node', args: [`postgres://me:${CANARY}@localhost/db`] },
      'a header': { url: URL, headers: { Authorization: `Bearer ${CANARY}` } },
      'a query': { url: `${URL}?api_key=${CANARY}` },
      'an OAuth client': { url: URL, oauth: { clientId: 'a', clientSecret: CANARY } },
    };
    for (const [place, entry] of Object.entries(PLACES)) {
      for (const source of ['mcp.json', 'a paste']) {
        it(`in ${place} of ${source}, never shows it, and saving moves it to storage`, async () => {
          const isPasted = source === 'a paste';
          const t = await start({ servers: isPasted ? {} : { s: entry }, approve: false });
          const page = new Page(t, isPasted ? undefined : 's');
          if (isPasted) await page.paste(JSON.stringify({ mcpServers: { s: entry } }));
          else assert.notDeepEqual(page.session.opened.exposed, []);
          await page.switchView().switchView().save();
          page.assertNeverTold(CANARY);
          assert.ok(!fileOf(t).includes(CANARY), fileOf(t));
          assert.ok(storedValues(t).includes(CANARY));
          assert.ok(t.status('s').secrets.every(({ isSet }) => isSet));
        });
      }
    }

    describe('in an untrusted workspace', () => {
      const settings = { workspaceTrusted: false };

      it('shows it in no place, and in no other encoding', async () => {
        const encoded = Buffer.from(CANARY).toString('base64');
        const servers = { ...PLACES, encoded: { command: 'node', args: [encoded], env: { TOKEN: CANARY } } };
        const t = await start({ servers, settings, approve: false });
        for (const id of Object.keys(servers)) {
          const page = new Page(t, id).switchView().switchView();
          page.assertNeverTold(CANARY);
          page.assertNeverTold(encoded);
        }
      });

      it('does not open a server whose stored secret it could be', async () => {
        const servers = { s: { command: 'node', args: [CANARY], env: { TOKEN: '${secret:key}' } } };
        const t = await start({ servers, secrets: { s: { key: CANARY } }, approve: false });
        new Page(t, 's').assertNeverTold(CANARY);
        const untrusted = await t.openWindow({ settings });
        assert.throws(() => new Page(untrusted, 's'), /cannot show a server with secrets.*trust/i);
      });
    });

    it('leaves it in the file when it is marked as plain', async () => {
      const t = await start({ servers: { s: { command: 'node', env: { PROJECT: CANARY } } }, approve: false });
      const before = fileOf(t);
      const page = new Page(t, 's').setVariable('PROJECT', { plain: true });
      await page.switchView().save();
      assert.equal(fileOf(t), before);
      page.assertNeverTold(CANARY);
    });

    it('gives any typed secret to storage unchanged, through both views', async () => {
      const t = await start();
      const texts = fc.array(fc.constantFrom('${', '}', '$${', '${secret:a}', '$&', '"', '\\', ' ', 'é', 'x'), {
        maxLength: 6,
      });
      const drafts: unknown[] = [];
      t.manager.trial = (_scope, draft) => (drafts.push(draft.secrets), Promise.resolve({} as any));
      await fc.assert(
        fc.asyncProperty(texts, async (pieces) => {
          const value = CANARY + pieces.join('');
          const page = new Page(t).set({ id: 's', fields: { command: 'node' }, env: [{ name: 'A', value }] });
          await page.session.prepareTest(page.switchView().switchView().draft);
          assert.deepEqual(drafts.pop(), { A: value });
          page.assertNeverTold(CANARY);
        }),
        { seed: 5, numRuns: 100 },
      );
    });
  });

  describe('for a saved server', () => {
    it('changes only what was edited, and keeps comments and unknown keys', async () => {
      const text = (arg: string) => `{
  "version": 3,
  "mcpServers": {
    // Ours
    "a": { "command": "node", "args": ["${arg}"], "note": 1, "env": {} },
    "b": { "command":"node", /* theirs */ "env": { "TOKEN": "\${env:TOKEN}" } }
  }
}`;
      const t = await start();
      await t.write(text('old'));
      await new Page(t, 'a').editJson((json) => (json.args = ['new'])).save();
      assert.equal(fileOf(t), text('new'));
    });

    it('carries its secrets through a rename', async () => {
      const { t, page } = await startSaved();
      await page.set({ id: 'renamed' }).save();
      assert.deepEqual(
        t.manager.servers().map(({ id, secrets }) => [id, secrets[0]?.isSet]),
        [['renamed', true]],
      );
      assert.ok('API_KEY' in (await launchOf(t, 'renamed')));
    });

    it('does not overwrite an entry that changed on disk', async () => {
      const { t, page, entry } = await startSaved();
      await t.write({ s: { ...entry, cwd: '.' } });
      const before = fileOf(t);
      assert.ok(page.session.opened.isStale);
      await assert.rejects(page.setVariable('LOG_LEVEL', { value: 'debug' }).save(), /has changed in mcp.json/);
      assert.equal(fileOf(t), before);
    });

    it('mends an invalid entry that the form can show, and sends the user to the file for another', async () => {
      const servers = { bad: { url: 'ftp://x' }, worse: { command: 'node', env: { A: { token: CANARY } } } };
      const t = await start({ servers, approve: false });
      await new Page(t, 'bad').set({ fields: { url: URL } }).save();
      assert.deepEqual(savedEntry(t, 'bad'), { url: URL });
      assert.throws(
        () => new Page(t, 'worse'),
        ({ message }: Error) => /in mcp.json/.test(message) && !message.includes(CANARY),
      );
    });

    it('says where JSON is wrong, and drops no key silently', async () => {
      const { page } = await startSaved();
      const problemsOf = (json: string) => ((page.draft = { form: page.form, json }), page.problems().join());
      assert.match(problemsOf('{\n  "command": }'), /Line 2, column 14/);
      assert.match(problemsOf('{ "command": "node", "argz": [] }'), /"argz" is not a field.*"args"/);
      assert.match(problemsOf('{ "command": "node", "timeouts": { "callSeconds": -1 } }'), /^timeouts.callSeconds: /);
      assert.match(problemsOf('[]'), /must be an object/);
    });
  });

  describe('Test', () => {
    it('runs nothing before the approval, then reports steps, tools and stderr, and saves nothing', async () => {
      const t = await start();
      const server = stdioServer({ tools: ['echo'], stderr: 'listening\n' });
      const { session, draft } = new Page(t).set({ id: 's', fields: server.entry });
      const { signal } = new AbortController();
      const steps: string[] = [];
      const run = async (hash: string) => session.runTest(hash, (step) => steps.push(step), signal);
      await assert.rejects(run('none'), /not been approved/);
      const { value: approval } = await session.prepareTest(draft);
      await assert.rejects(run('another hash'));
      assert.deepEqual(server.pids(), []);

      const report = await run(approval!.hash);
      assert.deepEqual([report.tools, report.stderr, report.problem], [['echo'], ['listening'], undefined]);
      assert.ok(steps.length > 1);
      assert.deepEqual(
        report.steps.map(({ name }) => name),
        steps,
      );
      assert.ok(!existsSync(t.scope.configPath));
      await until(() => server.running().length === 0);
    });
  });
});
