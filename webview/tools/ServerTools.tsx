import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import type { ToolGroup } from '../../src/contracts/messages/tools';
import { send, useLive } from '../shell';
import { LinkButton } from '../ui';
import { ToolChanges } from './ToolChanges';
import { ToolList } from './ToolList';

/** One server's tools with their switches. */
export function ServerTools({ serverKey }: { serverKey: ServerKey }): JSX.Element | null {
  const group = useLive('tools.groups', {}).value?.groups.find(({ key }) => key === serverKey);
  return group && group.listed > 0 ? <GroupTools group={group} /> : null;
}

export function GroupTools({ group }: { group: ToolGroup }): JSX.Element {
  const { key: serverKey, label, listed, off, withheld } = group;
  const switchAll = (enabled: boolean): void => send('tools.setEnabled', { serverKey, enabled });
  return (
    <div class="stack server-tools">
      <ToolChanges serverKey={serverKey} />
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
