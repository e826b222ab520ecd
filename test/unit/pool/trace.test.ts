import assert from 'node:assert/strict';
import { TRACE_LIMITS } from '../../../src/contracts/trace';
import { createFilter, transcriptOf } from '../../../src/pool/trace/filter';
import { Trace } from '../../../src/pool/trace/trace';
import { ServerMasks } from '../../../src/trust/redaction';
import { until } from '../../support/servers';

const SECRET = 'q7LmZr4Vx9Tb2Kd8Wn5Hs3Jf6A';
const SHAPED = `ghp_${'a1B2'.repeat(9)}`;

/** Records the bodies in one burst, and resolves once all of them are masked. */
async function traceOf(...bodies: unknown[]) {
  const masks = new ServerMasks(ServerMasks.shared());
  masks.configure([SECRET, SECRET.repeat(400)]);
  const trace = new Trace(masks);
  const recorder = trace.recorderFor({ role: 'window' })!;
  const ids = bodies.map((body) => recorder.record({ kind: 'notification', direction: 'received', body }));
  await until(() => trace.detail(ids.at(-1)!));
  return trace;
}

const textOf = async (...bodies: unknown[]) => JSON.stringify((await traceOf(...bodies)).shown());

describe('a trace', () => {
  it('masks what a key or a shape gives away, in values, in keys and in the row', async () => {
    const params = {
      name: `for ${SECRET}`,
      access_token: 'opaque-value',
      pin: { password: 4711, passphrase: 'abc' },
      [SHAPED]: `see ${SHAPED}`,
      text: '{"apiKey":"inside-a-text"} postgres://me:in-a-url@db.test/x',
      headers: [{ name: 'Authorization', value: 'Bearer beside-its-name' }],
    };
    const text = await textOf({ method: 'x/y', id: SHAPED, params });
    for (const secret of [SECRET, SHAPED, 'opaque', ': 4711', 'abc', 'inside-a', 'in-a-url', 'beside-its'])
      assert.ok(!text.includes(secret), secret);
    assert.match(text, /x\/y for \[redacted\]/);
  });

  it("leaves the protocol's own fields and a schema alone", async () => {
    const inputSchema = { properties: { password: { type: 'string' } }, required: ['password'] };
    const params = { _meta: { progressToken: 12345678 }, maxTokens: 100, nextCursor: 'page2', inputSchema };
    assert.doesNotMatch(await textOf({ method: 'x/y', params }), /redacted/);
  });

  it('masks a credential of an earlier message where a later one has it bare', async () => {
    assert.doesNotMatch(await textOf({ token: 'issued-by-a-tool' }, { text: 'Using issued-by-a-tool' }), /issued-by/);
  });

  it('masks a credential that is split over two blocks', async () => {
    const content = [SECRET.slice(0, 13), SECRET.slice(13)].map((text) => ({ type: 'text', text }));
    assert.doesNotMatch(await textOf({ result: { content } }), /q7Lm|Jf6A/);
  });

  it('leaves no part of a credential at a cut, wherever that falls', async () => {
    const texts = Array.from({ length: SECRET.length + 1 }, (_item, shift) => [
      `${' '.repeat(TRACE_LIMITS.entryCharacters - shift)}${SECRET} and more`.padEnd(200_000),
      // The masks make the text shorter, and so bring its end into sight.
      ' '.repeat(shift) + `${SECRET} `.repeat(10_000),
    ]).flat();
    const entries = (
      await traceOf(...texts, { method: 'x/y', params: { text: ' '.repeat(139_940), name: SECRET.repeat(9) } })
    ).shown();
    for (const { row, text, isCut } of entries) {
      assert.ok(isCut && text.length <= TRACE_LIMITS.entryCharacters);
      assert.doesNotMatch(row.title + text, /q/);
    }
  });

  it('cuts what is nested too deep, and says so', async () => {
    const [entry] = (await traceOf(JSON.parse('['.repeat(5000) + ']'.repeat(5000)))).shown();
    assert.ok(entry!.isCut && entry!.text.includes('nested more than'));
  });

  it('drops the oldest past its count, says how many, and forgets that when cleared', async () => {
    const trace = await traceOf(...Array.from({ length: TRACE_LIMITS.entries + 5 }, (_item, index) => index));
    assert.deepEqual([trace.state().rows.length, trace.state().dropped], [TRACE_LIMITS.entries, 5]);
    assert.equal(trace.shown()[0]!.text, '5');
    trace.clear();
    assert.deepEqual(trace.state(), { rows: [], dropped: 0, isPaused: false });
  });

  it('drops the oldest past its size', async () => {
    const trace = await traceOf(...Array<string>(400).fill('0'.repeat(90_000)));
    const kept = trace.shown().reduce((sum, { text }) => sum + text.length, 0);
    assert.ok(kept <= TRACE_LIMITS.characters && kept > 0.99 * TRACE_LIMITS.characters);
    assert.equal(trace.state().dropped + trace.shown().length, 400);
  });

  it('is filtered by its masked text alone, and copied with each row', async () => {
    const entries = (await traceOf({ method: 'a/b', code: -32601, SECRET }, { method: 'ping' })).shown();
    const find = async (query: string) =>
      (await createFilter({ query, group: 'all' })(entries)).map(({ row }) => row.title);
    assert.deepEqual(await Promise.all(['-32601', '-ping', 'PING', SECRET.slice(0, 6)].map(find)), [
      ['a/b'],
      ['a/b'],
      ['ping'],
      [],
    ]);
    assert.match(
      transcriptOf(entries.slice(1)),
      /^\/\/ \S+Z · Editor · received notification ping\n\{\n {2}"method": "ping"\n\}\n$/,
    );
  });
});
