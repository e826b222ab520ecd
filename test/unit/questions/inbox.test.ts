import assert from 'node:assert/strict';
import { Inbox } from '../../../src/workspace/questions/inbox';

describe('the questions that wait', () => {
  const objections = [{ field: 0, message: 'It is required.' }];

  function open() {
    const inbox = new Inbox();
    const ask = (server: string, id: string, signal = new AbortController().signal) =>
      inbox.ask(
        { id, server, serverKey: server, body: { kind: 'form', message: id, fields: [] } },
        signal,
        ({ values }) => (values ? { answer: values[0] } : { objections }),
      );
    return { inbox, ask, ids: () => inbox.waiting.questions.map(({ id }) => id) };
  }

  it('are answered in any order, and stay through a reply that does not fit', async () => {
    const { inbox, ask, ids } = open();
    const [, second] = [ask('a', 'first'), ask('a', 'second')];
    assert.deepEqual(await inbox.reply('second', { action: 'accept' }), objections);
    assert.deepEqual(ids(), ['first', 'second']);
    await inbox.reply('second', { action: 'accept', values: ['yes'] });
    assert.deepEqual([await second, ids()], ['yes', ['first']]);
  });

  it('lose one that is withdrawn, and tell a late reply so', async () => {
    const { inbox, ask, ids } = open();
    const stop = new AbortController();
    const asked = ask('a', 'first', stop.signal);
    stop.abort(new Error('withdrawn'));
    await assert.rejects(asked, /withdrawn/);
    await assert.rejects(ask('a', 'late', stop.signal), /withdrawn/);
    assert.deepEqual(ids(), []);
    await assert.rejects(inbox.reply('first', { action: 'decline' }), /no longer waiting/);
  });

  it('are at most 20 from one server, whatever another has', async () => {
    const { ask, ids } = open();
    for (let index = 0; index < 20; index++) void ask('a', String(index));
    await assert.rejects(ask('a', 'one more'), /20 questions waiting/);
    void ask('b', 'other');
    assert.equal(ids().length, 21);
  });
});
