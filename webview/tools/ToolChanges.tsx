import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import type { ToolChanges as Changes } from '../../src/contracts/messages/toolChanges';
import { count, revealInvisible } from '../../src/contracts/text';
import type { ShownChange } from '../../src/contracts/toolDifference';
import { runCommand, send, useDraft, useLive } from '../shell';
import { Banner, Button, Disclosure, IconButton, LinkButton, ShowMore } from '../ui';
import { Difference } from './Difference';
import './tools.css';
import { usePaging } from './usePaging';

/** With more, each starts folded. */
const OPEN_AT_FIRST = 3;

interface Props {
  readonly serverKey: ServerKey;
  readonly changes: Changes;
  readonly showMore: () => void;
}

/** How a server's tools have changed: what waits for a review, and what its author's last save did. */
export function ToolChanges({ serverKey }: { readonly serverKey: ServerKey }): JSX.Element {
  const [limit, showMore] = usePaging(`tools.changes ${serverKey}`, '');
  const { value: changes } = useLive('toolChanges.list', { serverKey, limit });
  const element = useRef<HTMLDivElement>(null);
  const accept = (shown: readonly ShownChange[]): void => {
    // The button goes with its change, and the keyboard keeps its place.
    element.current?.focus();
    send('toolChanges.accept', { serverKey, shown: [...shown] });
  };
  return (
    <div ref={element} class="tool-changes" tabIndex={-1}>
      {changes && changes.waiting.length > 0 && <ToReview {...{ serverKey, changes, showMore, accept }} />}
      {changes && changes.own.length > 0 && <Own {...{ serverKey, changes, showMore }} />}
    </div>
  );
}

function ToReview({
  serverKey,
  changes: { waiting, toReview, isHeld },
  showMore,
  accept,
}: Props & { readonly accept: (shown: readonly ShownChange[]) => void }): JSX.Element {
  const [are, they] = waiting.length === 1 ? ['is', 'It is'] : ['are', 'They are'];
  return (
    <div class="stack">
      <Banner
        severity="warning"
        actions={
          <>
            <Button onClick={() => accept(waiting)}>Accept All</Button>
            <LinkButton onClick={() => runCommand('patchbay.reviewToolChanges', serverKey)}>
              Open Side by Side
            </LinkButton>
          </>
        }
      >
        {count(waiting.length, 'tool')} {are} new or changed. {they}{' '}
        {isHeld ? 'withheld until you accept.' : 'still offered.'}
      </Banner>
      <ul class="list" aria-label="Changes to review">
        {toReview.map((difference, at) => (
          <li key={difference.toolName}>
            <Difference
              difference={difference}
              isOpen={waiting.length <= OPEN_AT_FIRST}
              actions={
                <IconButton
                  icon="check"
                  label={`Accept ${revealInvisible(difference.toolName)}`}
                  onClick={() => accept(waiting.slice(at, at + 1))}
                />
              }
            />
          </li>
        ))}
      </ul>
      <ShowMore remaining={waiting.length - toReview.length} onClick={showMore} />
    </div>
  );
}

function Own({ serverKey, changes: { own, ownCounts }, showMore }: Props): JSX.Element {
  const [isOpen, setOpen] = useDraft(`tools.own ${serverKey}`, true);
  const counts = Object.entries(ownCounts).filter(([, number]) => number > 0);
  const total = counts.reduce((sum, [, number]) => sum + number, 0);
  return (
    <Disclosure
      open={isOpen}
      onToggle={setOpen}
      title="Your last change"
      detail={<span aria-live="polite">{counts.map(([kind, number]) => `${number} ${kind}`).join(', ')}</span>}
    >
      <ul class="list" aria-label="Your last change">
        {own.map((difference) => (
          <li key={`${difference.kind} ${difference.toolName}`}>
            <Difference difference={difference} isOpen={difference.kind === 'changed' && total <= OPEN_AT_FIRST} />
          </li>
        ))}
      </ul>
      <ShowMore remaining={total - own.length} onClick={showMore} />
    </Disclosure>
  );
}
