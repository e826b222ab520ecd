import assert from 'node:assert/strict';
import { serverKey, USER_SCOPE_ID } from '../../../src/contracts/identity';
import { approvalFor, describeApproval, findApproval, withApproval } from '../../../src/trust/approval';
import type { Candidate } from '../../../src/trust/candidate';
import { keyedDigest } from '../../../src/trust/digest';
import { EMPTY_RECORD } from '../../../src/trust/record';

describe("the approval of a user's sandboxed server", () => {
  const candidate = (folder?: string, write: string[] = []): Candidate => ({
    key: serverKey(USER_SCOPE_ID, 'notes'),
    context: folder ?? '',
    described: {
      ...{ kind: 'stdio', protocol: 'legacy', command: 'notes', args: [], cwd: '/home', env: {} },
      sandbox: { read: [], write, network: [], secrets: {}, ...(folder && { folder }) },
    },
    ...{ hostVariables: [], credentials: [], secrets: new Map() },
  });
  const wanted = (folder?: string, write?: string[]) => approvalFor(candidate(folder, write), 'key');

  it('holds in every folder, unless its policy names the folder', () => {
    const record = withApproval(EMPTY_RECORD, wanted('/a'));
    assert.ok(findApproval(record, wanted('/b')) && findApproval(record, wanted()));
    assert.equal(findApproval(withApproval(EMPTY_RECORD, wanted('/a', ['/a'])), wanted('/b', ['/b'])), undefined);
  });

  it('promises no sandbox that the user has waived', () => {
    const record = { ...EMPTY_RECORD, unconfined: wanted('/a').configHash };
    const waived = describeApproval(candidate('/b'), wanted('/b'), record, true);
    assert.match(`${waived.warnings.join()} ${waived.lead}`, /without its sandbox.*with no sandbox/);
    const required = describeApproval(candidate('/b'), wanted('/b'), record, false);
    assert.deepEqual([required.warnings, required.lead], [[], 'This program runs in a sandbox.']);
  });

  it('is read in the order of what runs, what it reaches and what it is given, and stored as before', () => {
    const given = { ...candidate('/a'), hostVariables: ['HOME'], secrets: new Map([['KEY', undefined]]) };
    const stored = approvalFor(given, 'key');
    const namesIn = ({ facts }: { facts: readonly { name: string }[] }) => facts.map(({ name }) => name).join();
    const reach = 'Sandbox,Can read,Can write,Can reach';
    const shown = describeApproval(given, stored, EMPTY_RECORD);
    assert.equal(namesIn(shown), `Runs,${reach},Secret KEY,Host variables,In folder`);
    assert.equal(namesIn(stored), `Runs,In folder,${reach},Secret KEY,Host variables`);
  });

  it('still holds in its folder if it was stored with that in its hash', () => {
    const { key, described } = candidate('/a');
    const record = withApproval(EMPTY_RECORD, { ...wanted('/a'), configHash: keyedDigest('key', [key, described]) });
    assert.ok(findApproval(record, wanted('/a')));
    assert.equal(findApproval(record, wanted('/a', ['/x'])), undefined);
  });
});
