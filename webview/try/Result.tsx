import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import type { ShownBlock, ShownResult } from '../../src/contracts/messages/tools';
import type { Problem } from '../../src/contracts/problem';
import { describeDenial } from '../../src/contracts/sandbox';
import { revealInvisible } from '../../src/contracts/text';
import { Denials, usePendingDenials, withoutDenials } from '../servers/Denials';
import { copyText, navigate, useDraft } from '../shell';
import { Banner, CodeBlock, LinkButton, Tabs } from '../ui';
import { ResultTables } from './ResultTables';
import './try.css';

const FORMS = [
  { value: 'content', label: 'Result' },
  { value: 'table', label: 'Table' },
  { value: 'json', label: 'Raw JSON' },
] as const;

type Form = (typeof FORMS)[number]['value'];

/** With a `memoryKey`, the next result of that key opens in the same tab. */
export function Result({ result, memoryKey }: { result: ShownResult; memoryKey?: string }): JSX.Element {
  const own = useState<Form>('content');
  const remembered = useDraft<Form>(`try.result ${memoryKey}`, 'content');
  const [wanted, setForm] = memoryKey === undefined ? own : remembered;
  const forms = FORMS.filter(({ value }) => value !== 'table' || result.tables.length > 0);
  const form = forms.some(({ value }) => value === wanted) ? wanted : 'content';
  return (
    <div class="stack">
      <Tabs label="Result" options={forms} value={form} onChange={setForm} />
      {form === 'json' && <CodeBlock label="Result as JSON" text={result.json} onCopy={copyText} />}
      {form === 'table' && <ResultTables tables={result.tables} />}
      {form === 'content' && (
        <>
          <Blocks label="Result text" blocks={result.blocks} />
          {result.structured && <CodeBlock label="Structured content" text={result.structured} onCopy={copyText} />}
        </>
      )}
    </div>
  );
}

export function Blocks({ label, blocks }: { label: string; blocks: readonly ShownBlock[] }): JSX.Element {
  const images = blocks.filter(({ kind }) => kind === 'image');
  return (
    <>
      {blocks.map((block, index) =>
        block.kind === 'image' ? (
          <Picture key={index} {...block} label={`Image ${images.indexOf(block) + 1} of ${images.length}`} />
        ) : (
          <CodeBlock key={index} label={label} text={block.text} onCopy={copyText} />
        ),
      )}
    </>
  );
}

/** In an `img`, an SVG runs no script and loads nothing. */
function Picture({ url, note, label }: { url: string; note?: string; label: string }): JSX.Element {
  const [broken, setBroken] = useState<string>();
  return (
    <figure class="result-figure">
      {broken === url ? (
        <Banner severity="warning">{label} cannot be drawn. Open Whole Result has its data.</Banner>
      ) : (
        <img class="result-image" src={url} alt={label} loading="lazy" onError={() => setBroken(url)} />
      )}
      {note && <figcaption class="small muted">{revealInvisible(note)}</figcaption>}
    </figure>
  );
}

export function CallProblem({ serverKey, problem }: { serverKey: ServerKey; problem: Problem }): JSX.Element {
  const denials = (usePendingDenials(serverKey) ?? []).filter((denial) =>
    problem.message.includes(describeDenial(denial)),
  );
  return (
    <>
      <Banner
        severity="error"
        actions={<LinkButton onClick={() => navigate({ view: 'servers', serverKey })}>Show Server</LinkButton>}
      >
        {revealInvisible(withoutDenials(problem.message, denials))}
      </Banner>
      <Denials serverKey={serverKey} denials={denials} />
      {problem.stderr && problem.stderr.length > 0 && (
        <CodeBlock label="Server output" text={problem.stderr.join('\n')} />
      )}
    </>
  );
}
