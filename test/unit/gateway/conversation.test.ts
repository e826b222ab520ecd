import assert from 'node:assert/strict';
import { Conversation } from '../../../src/gateway/bridge/conversation';

describe("the bridge's conversation", () => {
  function answered(conversation: Conversation, id: number, method: string, params = {}, isRefused = false) {
    conversation.fromAgent({ id, method, params });
    conversation.fromWindow(isRefused ? { id, error: { code: 1, message: 'No' } } : { id, result: {} });
  }

  it('repeats only the set-up that is still in force', () => {
    const conversation = new Conversation();
    answered(conversation, 0, 'initialize');
    conversation.fromAgent({ method: 'notifications/initialized' });
    answered(conversation, 1, 'logging/setLevel', { level: 'info' });
    answered(conversation, 2, 'logging/setLevel', { level: 'error' });
    answered(conversation, 3, 'resources/subscribe', { uri: 'kept' });
    answered(conversation, 4, 'resources/subscribe', { uri: 'dropped' });
    answered(conversation, 5, 'resources/unsubscribe', { uri: 'dropped' });
    answered(conversation, 6, 'resources/subscribe', { uri: 'refused' }, true);
    answered(conversation, 7, 'tools/call');
    conversation.fromAgent({ id: 8, method: 'tools/call' });
    conversation.fromAgent({ id: 9, method: 'tools/call' });
    conversation.fromAgent({ method: 'notifications/cancelled', params: { requestId: 9 } });

    assert.deepEqual(conversation.interrupt('Gone'), [{ id: 8, error: { code: -32000, message: 'Gone' } }]);
    assert.deepEqual(
      conversation.resume().map(({ method, params }) => [method, params]),
      [
        ['initialize', {}],
        ['notifications/initialized', undefined],
        ['logging/setLevel', { level: 'error' }],
        ['resources/subscribe', { uri: 'kept' }],
      ],
    );
  });

  it("never gives a new window the answer to the last one's question", () => {
    const conversation = new Conversation();
    const [old] = conversation.fromWindow({ id: 0, method: 'elicitation/create' });
    assert.deepEqual(conversation.interrupt('Gone'), [
      { method: 'notifications/cancelled', params: { requestId: old!.id } },
    ]);
    const [current] = conversation.fromWindow({ id: 0, method: 'elicitation/create' });
    assert.deepEqual(conversation.fromAgent({ id: old!.id, result: { action: 'accept' } }), []);
    assert.deepEqual(conversation.fromAgent({ id: current!.id, result: { action: 'decline' } }), [
      { id: 0, result: { action: 'decline' } },
    ]);
  });
});
