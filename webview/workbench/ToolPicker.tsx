import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import { clip, revealInvisible } from '../../src/contracts/text';
import { useLive } from '../shell';
import { usePaging } from '../tools/usePaging';
import { Badge, Pending, SearchBox, ShowMore } from '../ui';
import { chooseRowByKey } from './rowKeys';
import { focusWorkArea, select } from './selection';

const NAME_CHARACTERS = 200;

/** One stop for Tab, with the arrow keys moving among the tools, so that the form is never far away. */
export function ToolPicker({ serverKey, current }: { serverKey: ServerKey; current?: string }): JSX.Element {
  const [query, setQuery] = useState('');
  const [limit, showMore] = usePaging('workbench.pages', query);
  const { value, problem, loading } = useLive('tools.list', { serverKey, query, limit });
  const tools = value?.items ?? [];
  const index = tools.findIndex(({ toolName }) => toolName === current);

  return (
    <section class="stack" aria-label="Tools">
      <h2>Tools</h2>
      <SearchBox
        label="Filter tools"
        value={query}
        onInput={setQuery}
        onEnter={() => {
          if (!tools[0] || loading) return;
          select({ kind: 'tool', name: tools[0].toolName });
          focusWorkArea();
        }}
      />
      {!value && <Pending problem={problem} />}
      {value?.total === 0 && <p class="muted small">{query ? 'No tool matches.' : 'It lists no tools now.'}</p>}
      {tools.length > 0 && (
        <div class="bleed" role="listbox" aria-label="Tools" onKeyDown={chooseRowByKey}>
          {tools.map(({ toolName, summary, state, change }, position) => (
            <button
              key={toolName}
              type="button"
              class="workbench-row"
              role="option"
              aria-selected={position === index}
              tabIndex={position === Math.max(index, 0) ? 0 : -1}
              onClick={() => select({ kind: 'tool', name: toolName })}
            >
              <span class="row">
                <span class="truncate">{revealInvisible(clip(toolName, NAME_CHARACTERS))}</span>
                {state !== 'on' && <Badge tone={state === 'withheld' ? 'error' : 'warning'}>{state}</Badge>}
                {state === 'on' && change && <Badge tone="warning">{change}</Badge>}
              </span>
              <span class="truncate muted small">{revealInvisible(summary)}</span>
            </button>
          ))}
        </div>
      )}
      <ShowMore remaining={(value?.total ?? 0) - tools.length} onClick={showMore} />
    </section>
  );
}
