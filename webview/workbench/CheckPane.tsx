import type { JSX } from 'preact';
import type { CheckFinding } from '../../src/contracts/check';
import type { ServerRow } from '../../src/contracts/messages/servers';
import type { CheckPage } from '../../src/contracts/messages/workbench';
import { clip, count, revealInvisible } from '../../src/contracts/text';
import { send, useLive } from '../shell';
import { usePaging } from '../tools/usePaging';
import { Banner, EmptyState, Icon, IconButton, LinkButton, Pending, ShowMore } from '../ui';
import { focusWorkArea, select } from './selection';

const NAME_CHARACTERS = 200;

export function verdictOf({ errors, warnings }: CheckPage): { icon: string; tone: string; words: string } {
  const words = errors + warnings === 0 ? 'Nothing found' : `${count(errors, 'error')}, ${count(warnings, 'warning')}`;
  if (errors > 0) return { icon: 'error', tone: 'tone-error', words };
  return warnings > 0
    ? { icon: 'warning', tone: 'tone-warning', words }
    : { icon: 'pass', tone: 'tone-success', words };
}

export function CheckPane({ server: { key: serverKey, state } }: { readonly server: ServerRow }): JSX.Element {
  const [limit, showMore] = usePaging('workbench.check', '');
  const { value: report, problem } = useLive('workbench.check', { serverKey, limit });
  if (report === undefined) return <Pending problem={problem} />;
  if (report === null) {
    return <EmptyState icon="checklist" title="Nothing to check yet" text="The server has not listed its tools." />;
  }
  const { icon, tone, words } = verdictOf(report);
  const { findings, tools, toolCount } = report;
  return (
    <div class="stack check">
      <div class="row">
        <h2 class="grow workbench-title">Check</h2>
        <IconButton icon="copy" label="Copy Report" onClick={() => send('workbench.copyCheck', { serverKey })} />
      </div>
      <p class="muted">What would break in other clients, or cost too much.</p>
      {state !== 'connected' && state !== 'starting' && (
        <Banner severity="info">The server is not connected, so this covers only its last list of tools.</Banner>
      )}
      <p class="row" role="status">
        <Icon name={icon} class={tone} />
        <strong>{words}</strong>
      </p>
      {findings.length > 0 && (
        <ul class="list" aria-label="Findings">
          {findings.map((finding, index) => (
            <Finding key={index} {...finding} />
          ))}
        </ul>
      )}
      <ShowMore remaining={report.errors + report.warnings - findings.length} onClick={showMore} />
      <table class="check-costs">
        <caption>
          About {count(report.tokens, 'token')} for {count(toolCount, 'tool')}, in each request
        </caption>
        <thead>
          <tr>
            <th scope="col">Tool</th>
            <th scope="col">Tokens</th>
          </tr>
        </thead>
        <tbody>
          {tools.map(({ name, tokens }) => (
            <tr key={name}>
              <th scope="row">{revealInvisible(clip(name, NAME_CHARACTERS))}</th>
              <td style={{ '--share': `${(100 * tokens) / (tools[0]?.tokens ?? tokens)}%` }}>
                {tokens.toLocaleString('en-US')}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <ShowMore remaining={toolCount - tools.length} onClick={showMore} />
    </div>
  );
}

function Finding({ severity, tool, message, places }: CheckFinding): JSX.Element {
  const open = (name: string): void => {
    focusWorkArea();
    select({ kind: 'tool', name });
  };
  return (
    <li class="check-finding">
      <Icon name={severity} class={`tone-${severity}`} />
      <div class="grow">
        <span class="visually-hidden">{severity}: </span>
        {tool !== undefined && (
          <LinkButton onClick={() => open(tool)}>{revealInvisible(clip(tool, NAME_CHARACTERS))}</LinkButton>
        )}
        <p>{revealInvisible(message)}</p>
        {places?.map((place) => (
          <div key={place} class="mono muted">
            {revealInvisible(place)}
          </div>
        ))}
      </div>
    </li>
  );
}
