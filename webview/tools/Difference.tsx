import type { ComponentChildren, JSX } from 'preact';
import { clip, revealInvisible } from '../../src/contracts/text';
import type { PartDifference, Stretch, ToolDifference } from '../../src/contracts/toolDifference';
import { Disclosure } from '../ui';

const NAME_CHARACTERS = 200;
const SIGNS = { added: '+', removed: '−', same: ' ', gap: ' ' };

/** One tool that was added, removed or changed, which opens to what differs. */
export function Difference({
  difference: { toolName, kind, parts },
  isOpen,
  actions,
}: {
  readonly difference: ToolDifference;
  readonly isOpen: boolean;
  readonly actions?: ComponentChildren;
}): JSX.Element {
  const name = revealInvisible(clip(toolName, NAME_CHARACTERS));
  const what = parts.map((part) => part.name.toLowerCase()).join(', ');
  return (
    <Disclosure
      open={isOpen}
      title={
        <span class="truncate" title={name}>
          {name}
        </span>
      }
      detail={kind === 'changed' ? `changed ${what}` : kind}
      actions={actions}
    >
      {parts.map((part) => (
        <Part key={part.name} part={part} tool={name} />
      ))}
    </Disclosure>
  );
}

function Part({ part, tool }: { readonly part: PartDifference; readonly tool: string }): JSX.Element {
  const { name, by, stretches, isCut } = part;
  return (
    <div class="small">
      <p class="muted">{name}</p>
      <div class={`difference difference-${by}`} role="group" aria-label={`${name} of ${tool}`} tabIndex={0}>
        {stretches.map((stretch, at) =>
          by === 'words' ? (
            <Marked key={at} stretch={stretch} />
          ) : (
            <div key={at} class="difference-line" data-kind={stretch.kind}>
              <span aria-hidden="true">{SIGNS[stretch.kind]}</span>
              <Marked stretch={stretch} />
            </div>
          ),
        )}
      </div>
      {isCut && <p class="muted">It is too long to show whole here.</p>}
    </div>
  );
}

/** Few screen readers announce `ins` and `del` by themselves. */
function Marked({ stretch: { kind, text } }: { readonly stretch: Stretch }): JSX.Element {
  const shown = revealInvisible(text.replaceAll('\r\n', '\n'));
  if (kind === 'same' || kind === 'gap') return <span>{shown}</span>;
  const Mark = kind === 'added' ? 'ins' : 'del';
  return (
    <Mark>
      <span class="visually-hidden">{kind}: </span>
      {shown}
    </Mark>
  );
}
