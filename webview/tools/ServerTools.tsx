import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import type { ToolGroup } from '../../src/contracts/messages/tools';
import { count } from '../../src/contracts/text';
import { runCommand, send, useLive } from '../shell';
import { Banner, LinkButton } from '../ui';
import { ToolList } from './ToolList';

/** One server's tools with their switches. */
export function ServerTools({ serverKey }: { serverKey: ServerKey }): JSX.Element | null {
  const group = useLive('tools.groups', {}).value?.groups.find(({ key }) => key === serverKey);
  return group && group.listed > 0 ? <GroupTools group={group} /> : null;
}

export function GroupTools({ group }: { group: ToolGroup }): JSX.Element {
  const { key: serverKey, label, listed, off, withheld, changedTools } = group;
  const switchAll = (enabled: boolean): void => send('tools.setEnabled', { serverKey, enabled });
  return (
    <div class="stack server-tools">
      {changedTools > 0 && (
        <Banner
          severity="warning"
          actions={
            <LinkButton onClick={() => runCommand('patchbay.reviewToolChanges', serverKey)}>Review Changes</LinkButton>
          }
        >
          {count(changedTools, 'tool')} {changedTools === 1 ? 'is' : 'are'} new or changed.
        </Banner>
      )}
      <div class="actions small switch-all">
        <LinkButton label={`All On: ${label}`} disabled={off === 0} onClick={() => switchAll(true)}>
          All On
        </LinkButton>
        <LinkButton label={`All Off: ${label}`} disabled={off + withheld === listed} onClick={() => switchAll(false)}>
          All Off
        </LinkButton>
      </div>
      <ToolList serverKey={serverKey} />
    </div>
  );
}
