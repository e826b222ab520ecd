import type { JSX } from 'preact';
import type { OutputCheck } from '../../src/contracts/messages/tools';
import { revealInvisible } from '../../src/contracts/text';
import { Banner } from '../ui';

export function OutputVerdict({ check }: { readonly check: OutputCheck }): JSX.Element {
  switch (check.verdict) {
    case 'fits':
      return <p class="small muted">The result fits the tool's output schema.</p>;
    case 'unchecked':
      return (
        <Banner severity="info">
          The result was not checked against the tool's output schema. {revealInvisible(check.reason)}
        </Banner>
      );
    case 'breaks': {
      const more = check.total - check.breaches.length;
      return (
        <Banner severity="warning">
          The result breaks the tool's output schema. Patchbay passes it on, but a client that checks would refuse it.
          <ul class="breaches" aria-label="Breaches of the output schema">
            {check.breaches.map(({ path, message }, index) => (
              <li key={index}>
                <code>{revealInvisible(path)}</code>: {revealInvisible(message)}
              </li>
            ))}
            {more > 0 && <li>{more.toLocaleString('en-US')} more</li>}
          </ul>
        </Banner>
      );
    }
  }
}
