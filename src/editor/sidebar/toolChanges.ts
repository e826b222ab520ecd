import type { Event } from '../../contracts/events';
import { memo } from '../../contracts/memo';
import type { ToolChanges, toolChangesMessages } from '../../contracts/messages/toolChanges';
import type { ToolEdit } from '../../contracts/toolDifference';
import type { ToolRow } from '../../contracts/tools';
import { differenceOf, kindOf } from '../../tools/difference';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';

export function toolChangesHandlers({ workspace }: EditorContext): Handlers<typeof toolChangesMessages> {
  const { trust } = workspace;
  return {
    'toolChanges.list': ({ serverKey, limit }, call) => {
      const changes: Event<void> = (listener) => workspace.onDidChange((keys) => keys.has(serverKey) && listener());
      // The rows are new whenever the waiting changes are, and the state changes far more often than either.
      const compare = memo((_rows: readonly ToolRow[], own: readonly ToolEdit[], isHeld: boolean): ToolChanges => {
        const waiting = trust.toolChanges(serverKey);
        const ownCounts = { added: 0, changed: 0, removed: 0 };
        for (const edit of own) ownCounts[kindOf(edit)]++;
        return {
          ...{ isHeld, ownCounts },
          waiting: waiting.map(({ toolName, hash }) => ({ toolName, hash })),
          toReview: waiting.slice(0, limit).map(differenceOf),
          own: own.slice(0, limit).map(differenceOf),
        };
      });
      return live(call, [changes], () =>
        compare(
          workspace.toolRows(serverKey),
          trust.ownToolChanges(serverKey),
          workspace.settings.toolChanges === 'hold',
        ),
      );
    },

    'toolChanges.accept': ({ serverKey, shown }) => trust.acceptToolChanges(serverKey, shown),
  };
}
