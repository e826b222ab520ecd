import assert from 'node:assert/strict';
import { nextCommand } from '../../../src/agents/waiting';
import { timedOut } from '../../../src/connection/deadline';
import { failure } from '../../../src/contracts/problem';

describe('the command that follows a failure', () => {
  it('is check for a fault of the file, and not for a time limit', () => {
    assert.equal(
      nextCommand(failure('config', 'No command.', { action: 'edit-config' }).problem, 'a'),
      'patchbay check',
    );
    assert.equal(nextCommand(timedOut('No answer', 2, 'callSeconds').problem, 'a'), 'patchbay doctor a');
  });
});
