import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerKey } from '../../../src/contracts/identity';
import { failure } from '../../../src/contracts/problem';
import type { SavedCall } from '../../../src/contracts/savedCalls';
import { MASK, revealInvisible } from '../../../src/contracts/text';
import { copyText, forgetDrafts, request, send, shareDrafts, showFailure } from '../../shell';
import { TryPane } from '../../try/TryView';
import { Banner, Button, Checkbox, CodeBlock, IconButton, LinkButton } from '../../ui';
import { focusWorkArea, select } from '../selection';
import { NameForm } from './NameForm';
import { SaveAs, typedIn } from './SaveAs';
import { slotOf, targetOf } from './trials';
import { useSavedForm } from './useSavedForm';

interface Props {
  readonly serverKey: ServerKey;
  readonly call: SavedCall;
}

export function SavedCallPane({
  serverKey,
  call,
  calls,
}: Props & { readonly calls: readonly SavedCall[] }): JSX.Element {
  const { name, revision, fault } = call;
  const [isRenaming, setRenaming] = useState(false);
  const stopRenaming = (): void => {
    focusWorkArea();
    setRenaming(false);
  };

  const rename = async (next: string): Promise<void> => {
    if (next === name) return stopRenaming();
    if (calls.some((other) => other.name === next)) {
      throw failure('config', `A call named "${next}" exists already. Choose another name.`);
    }
    shareDrafts(slotOf(name), slotOf(next));
    select({ kind: 'saved', name, alias: next });
    try {
      await request('savedCalls.rename', { serverKey, revision, name: next });
    } catch (error) {
      forgetDrafts(slotOf(next));
      select({ kind: 'saved', name });
      throw error;
    }
    forgetDrafts(slotOf(name));
    select({ kind: 'saved', name: next, alias: name });
    stopRenaming();
  };

  const remove = async (): Promise<void> => {
    if (!(await request('savedCalls.delete', { serverKey, revision }))) return;
    forgetDrafts(slotOf(name));
    select(fault ? undefined : { kind: 'tool', name: call.toolName });
    focusWorkArea();
  };

  return (
    <>
      <div class="row">
        <h2 class="workbench-title truncate">{revealInvisible(name)}</h2>
        <span class="grow muted truncate">{revealInvisible(call.toolName)}</span>
        <IconButton icon="edit" label="Rename Call" onClick={() => setRenaming(true)} />
        <IconButton icon="trash" label="Delete Call" onClick={() => void remove().catch(showFailure)} />
      </div>
      {isRenaming && <NameForm initial={name} action="Rename" onSubmit={rename} onCancel={stopRenaming} />}
      {fault ? (
        <Banner
          severity="error"
          actions={<Button onClick={() => send('savedCalls.openFile', { serverKey })}>Open the File</Button>}
        >
          {fault}
        </Banner>
      ) : (
        <CallForm serverKey={serverKey} call={call} />
      )}
    </>
  );
}

function CallForm({ serverKey, call }: Props): JSX.Element {
  const { name, toolName, revision, afterRestart, credentials } = call;
  const { trial, isEdited, isUnlisted, revert } = useSavedForm(serverKey, call);
  const update = async (): Promise<void> => {
    await request('savedCalls.save', { name, replaces: revision, ...typedIn({ serverKey, toolName, trial }) });
    discard();
  };
  const discard = (): void => {
    focusWorkArea();
    revert();
  };
  return (
    <>
      <Checkbox
        label="Run after each restart"
        checked={afterRestart === 'on'}
        // What would run has to be what the user sees.
        disabled={isEdited && afterRestart !== 'on'}
        onChange={(isOn) => send('savedCalls.setAfterRestart', { serverKey, revision, isOn })}
      />
      {afterRestart === 'outdated' && (
        <Banner severity="warning">
          This call, or its server's command or address, has changed, so it no longer runs after restarts. Read it, and
          tick the box again.
        </Banner>
      )}
      {credentials === 'missing' && (
        <Banner severity="warning">
          This machine has no credential for this call as it is now. Type it in the place of {MASK}, and choose Update.
          It is then kept with the server's secrets, and not in the file.
        </Banner>
      )}
      {credentials === 'exposed' && (
        <Banner
          severity="warning"
          actions={!isUnlisted && <Button onClick={() => void update().catch(showFailure)}>Move It Out</Button>}
        >
          The file holds a credential for this call as plain text.
        </Banner>
      )}
      {isUnlisted && <CodeBlock label="Saved arguments" text={call.json} onCopy={copyText} />}
      <div class="workbench-trial">
        <TryPane
          {...targetOf(serverKey, call)}
          actions={() =>
            isEdited && (
              <>
                <Button secondary onClick={() => void update().catch(showFailure)}>
                  Update
                </Button>
                <LinkButton onClick={discard}>Revert</LinkButton>
                <SaveAs serverKey={serverKey} toolName={toolName} trial={trial} />
              </>
            )
          }
        />
      </div>
    </>
  );
}
