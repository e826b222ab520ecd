import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { PatchbayError } from '../../../src/contracts/problem';
import { collectReply } from '../../../src/tools/samplingReply';
import { clientCapabilities, createAnswerer, type AnswererOptions } from '../../../src/workspace/questions';
import type { SamplingConsent } from '../../../src/workspace/questions/types';

const SECRET = 'sk-canary-0123456789';
const { signal } = new AbortController();
const never = () => new Promise<never>(() => undefined);

function answerer(options: Partial<AnswererOptions>) {
  let isGranted = false;
  return createAnswerer({
    label: () => 'tracker',
    origin: { serverKey: 'tracker' },
    prompts: undefined,
    folders: () => [],
    redact: (text) => text.replaceAll(SECRET, '***'),
    consent: { granted: () => isGranted, grant: async () => void (isGranted = true) },
    ...options,
  });
}

/** Asks a user who gives this answer, and resolves to what the user saw and what the server gets. */
async function ask(question: any, answer: any) {
  let seen: any;
  const { elicit } = answerer({ prompts: { elicit: async (_server, shown) => ((seen = shown), answer) } });
  const sent = await elicit!(question, signal);
  return { seen, sent };
}

const form = (properties: object, required?: string[]) => ({
  message: 'Tell me',
  requestedSchema: { type: 'object', properties, required },
});
const link = (url: string) => ({ mode: 'url', message: 'Visit', elicitationId: 'e1', url });
const accept = (content?: object) => ({ action: 'accept', content });

describe('client capabilities', () => {
  it('are only those that the host can answer', () => {
    const declared = (prompts?: object) => Object.keys(clientCapabilities(prompts)).sort();
    assert.deepEqual(declared(), ['extensions', 'roots']);
    assert.deepEqual(declared({ elicit: never, sample: never }), ['elicitation', 'extensions', 'roots']);
    assert.deepEqual(declared({ confirmSampling: never, sample: never }), ['extensions', 'roots', 'sampling']);
    const { elicit, sample } = answerer({ prompts: { sample: never } });
    assert.deepEqual([elicit, sample], [undefined, undefined]);
  });
});

describe('roots', () => {
  it("are the workspace's folders, as file URIs", () => {
    const folder = resolve('my project #1');
    const scopes = [
      { id: 'user', name: 'User', configPath: '' },
      { id: 'a', name: 'Project', folder, configPath: '' },
    ];
    assert.deepEqual(answerer({ folders: () => scopes }).roots!(), {
      roots: [{ uri: pathToFileURL(folder).href, name: 'Project' }],
    });
  });
});

describe('elicitation', () => {
  it('goes to the caller, and to a prompt that names the server only if the caller cannot ask it', async () => {
    const prompted: string[] = [];
    const { elicit } = answerer({
      elicit: async ({ mode }) => (mode === 'form' ? { action: 'decline' } : undefined),
      prompts: { elicit: async (server) => (prompted.push(server), { action: 'cancel' }) },
    });
    assert.deepEqual([await elicit!(form({}) as any, signal), prompted], [{ action: 'decline' }, []]);
    assert.deepEqual(
      [await elicit!(link('https://a.example') as any, signal), prompted],
      [{ action: 'cancel' }, ['tracker']],
    );
    await assert.rejects(answerer({ elicit: async () => undefined }).elicit!(form({}) as any, signal), /nobody to ask/);
  });

  it('fills in defaults, and sends only the requested fields', async () => {
    const question = form({
      name: { type: 'string', default: 'Ada' },
      count: { type: 'integer', default: 3 },
      isOn: { type: 'boolean', default: true },
      broken: { type: 'integer', minimum: 5, default: 1 },
      constructor: { type: 'string' },
    });
    const { sent } = await ask(question, accept({ count: 0, isOn: false, extra: 'x' }));
    assert.deepEqual(sent, accept({ name: 'Ada', count: 0, isOn: false }));
    assert.deepEqual((await ask(question, { action: 'decline', content: { name: 'x' } })).sent, { action: 'decline' });
  });

  const titled = [{ const: 'a', title: 'A' }];
  const fields: [object, unknown, unknown, RegExp][] = [
    [{ type: 'string' }, 'x', undefined, /is required/],
    [{ type: 'string' }, '', 5, /must be text/],
    [{ type: 'string', minLength: 2 }, 'ab', '😀', /at least 2 characters/],
    [{ type: 'string', maxLength: 1 }, '😀', 'ab', /at most 1 character/],
    [{ type: 'string', format: 'email' }, 'a@b.example', 'a.b', /email address/],
    [{ type: 'string', format: 'uri' }, 'https://a.example', 'a b', /a URI/],
    [{ type: 'string', format: 'date' }, '2024-02-29', '2026-02-29', /a date/],
    [{ type: 'string', format: 'date-time' }, '2026-01-31T09:00:00Z', '2026-01-31', /date and time/],
    [{ type: 'string', pattern: '^[a-z]+$' }, 'abc', 'ABC', /must match/],
    [{ type: 'string', enum: ['a'] }, 'a', 'b', /offered choices/],
    [{ type: 'string', oneOf: titled }, 'a', 'A', /offered choices/],
    [{ type: 'number', minimum: 0 }, 0.5, -1, /at least 0/],
    [{ type: 'number', maximum: 9 }, 9, '9', /must be a number/],
    [{ type: 'integer' }, 2, 2.5, /whole number/],
    [{ type: 'boolean' }, false, 'false', /yes or no/],
    [{ type: 'array', items: { anyOf: titled } }, ['a'], ['b'], /offered choices/],
    [{ type: 'array', minItems: 1, items: { type: 'string', enum: ['a'] } }, ['a'], [], /at least 1 choice/],
  ];
  for (const [schema, good, bad, objection] of fields) {
    it(`takes ${JSON.stringify(good)} and not ${JSON.stringify(bad)} for ${JSON.stringify(schema)}`, async () => {
      const question = form({ field: schema }, ['field']);
      assert.deepEqual((await ask(question, accept({ field: good }))).sent, accept({ field: good }));
      await assert.rejects(ask(question, accept({ field: bad })), objection);
    });
  }

  it('leaves a pattern that is invalid or never ends to the server', async () => {
    const content = { slow: `${'a'.repeat(80)}!`, invalid: 'x' };
    const question = form({ slow: { type: 'string', pattern: '^(a+)+$' }, invalid: { type: 'string', pattern: '(' } });
    assert.deepEqual((await ask(question, accept(content))).sent, accept(content));
  });

  it('masks credentials before it cuts, and gives the server its own values back', async () => {
    const question = {
      ...form({
        key: {
          type: 'string',
          enum: [`use ${SECRET}`, 'none'],
          title: `${'d'.repeat(990)}${SECRET}${'d'.repeat(99)}`,
        },
        other: { type: 'string', default: SECRET },
      }),
      message: `${'m'.repeat(99_990)}${SECRET}${'m'.repeat(99)}`,
      _meta: { note: SECRET },
    };
    const { seen, sent } = await ask(question, accept({ key: 'use ***', other: '***' }));
    assert.doesNotMatch(JSON.stringify(seen), /sk-can/);
    assert.deepEqual([seen.message.length, seen.requestedSchema.properties.key.title.length], [100_000, 1000]);
    assert.deepEqual(sent, accept({ key: `use ${SECRET}`, other: SECRET }));
  });

  it('refuses a form that is too large to show', async () => {
    const many = Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`f${index}`, { type: 'string' }]));
    await assert.rejects(ask(form(many), accept()), /more than 100 fields/);
    await assert.rejects(
      ask(form({ f: { type: 'string', enum: ['x'.repeat(300_000)] } }), accept()),
      /250,000 characters/,
    );
  });

  it('offers only links that are safe to open, and sends no content for them', async () => {
    for (const url of ['https://a.example/connect?id=1', 'http://127.0.0.1:8000/']) {
      const { seen, sent } = await ask(link(url), accept({ key: 'x' }));
      assert.deepEqual([seen.url, sent], [url, { action: 'accept' }]);
    }
    const unsafe = ['http://a.example', 'file:///tmp/a', 'command:x', 'https://bank.example@a.example', 'nonsense'];
    for (const url of [...unsafe, `https://a.example/?key=${SECRET}`]) {
      await assert.rejects(
        ask(link(url), accept()),
        ({ message }: Error) => /refused/.test(message) && !message.includes(SECRET),
      );
    }
  });

  it('stops waiting when its call is cancelled', async () => {
    const stop = new AbortController();
    const elicit = () => (stop.abort(new Error('stopped')), never());
    await assert.rejects(answerer({ elicit }).elicit!(form({}) as any, stop.signal), /stopped/);
  });
});

describe('sampling', () => {
  const text = (value: string) => ({ type: 'text', text: value });
  const request = (content: object = text('Hi'), extra = {}): any => ({
    messages: [{ role: 'user', content }],
    maxTokens: 10,
    ...extra,
  });

  function sampler(...consents: SamplingConsent[]) {
    const sampled: unknown[] = [];
    const { sample } = answerer({
      prompts: {
        confirmSampling: async () => consents.shift() ?? assert.fail('The user was asked again.'),
        sample: async (_server, params) => {
          sampled.push(params);
          return { role: 'assistant', model: 'm', content: { type: 'text', text: 'Hello' } };
        },
      },
    });
    return { sample: (params = request()) => sample!(params, signal), sampled };
  }

  it('reaches no model without consent, and "once" holds for one request', async () => {
    const { sample, sampled } = sampler('refused', 'once', 'refused');
    await assert.rejects(sample(), (error) => error instanceof PatchbayError && error.problem.rpc?.code === -1);
    assert.deepEqual((await sample()).content, text('Hello'));
    await assert.rejects(sample(), /did not allow tracker/);
    assert.equal(sampled.length, 1);
  });

  it('asks once for "always", also for requests that are already waiting', async () => {
    const { sample, sampled } = sampler('always');
    await Promise.all([sample(), sample(), sample()]);
    assert.equal(sampled.length, 3);
  });

  it("keeps the server's credentials from the model", async () => {
    const { sample, sampled } = sampler('once');
    await sample(request([text(`key ${SECRET}`)], { systemPrompt: SECRET, metadata: { key: SECRET } }));
    assert.match(JSON.stringify(sampled), /key \*\*\*/);
    assert.doesNotMatch(JSON.stringify(sampled), /canary/);
  });

  it('refuses what it cannot send before it asks the user', async () => {
    const { sample } = sampler();
    const image = { type: 'image', data: 'AA==', mimeType: 'image/png' };
    await assert.rejects(sample(request(text('x'.repeat(100_001)))), /100,000 characters/);
    await assert.rejects(sample(request(Array(5).fill(image))), /4 images/);
    await assert.rejects(sample(request({ ...image, type: 'audio' })), /audio content/);
    await assert.rejects(sample(request(text('Hi'), { tools: [{ name: 't' }] })), /with tools/);
  });

  async function* stream(fragments: Iterable<string>) {
    yield* fragments;
  }

  it('ends a reply at a stop sequence, however the model splits it', async () => {
    const fragments = fc.array(fc.string({ unit: fc.constantFrom('a', 'b'), maxLength: 4 }));
    await fc.assert(
      fc.asyncProperty(fragments, async (parts) => {
        const [before, ...after] = parts.join('').split('aba');
        assert.deepEqual(await collectReply(stream(parts), { maxTokens: 100, stopSequences: ['', 'aba'] }), {
          text: before,
          stopReason: after.length > 0 ? 'stopSequence' : 'endTurn',
        });
      }),
      { seed: 6 },
    );
  });

  it('ends a reply that ignores its token limit', async () => {
    function* endless() {
      for (;;) yield 'word ';
    }
    const { text: reply, stopReason } = await collectReply(stream(endless()), { maxTokens: 10 });
    assert.deepEqual([reply.length, stopReason], [60, 'maxTokens']);
  });
});
