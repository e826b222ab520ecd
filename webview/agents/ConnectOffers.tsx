import type { JSX } from 'preact';
import { navigate, useLive } from '../shell';
import { LinkButton } from '../ui';

/** The next step for a server that works: each agent on this machine that does not have Patchbay's servers yet. */
export function ConnectOffers(): JSX.Element {
  const { value } = useLive('agents.clients', {});
  return (
    <>
      {value?.clients
        .filter(({ state }) => state === 'unconnected')
        .map(({ id, name }) => (
          <LinkButton key={id} onClick={() => navigate({ view: 'agents', connect: id })}>
            Use in {name}
          </LinkButton>
        ))}
    </>
  );
}
