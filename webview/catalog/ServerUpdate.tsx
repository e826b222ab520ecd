import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import { runCommand, useLive } from '../shell';
import { Banner, LinkButton } from '../ui';

/** The newer version of each server that has one. Call it once for a whole list. */
export function useUpdates(): Readonly<Record<ServerKey, string>> {
  return useLive('catalog.updates', {}).value ?? {};
}

export function ServerUpdate({ serverKey }: { readonly serverKey: ServerKey }): JSX.Element | null {
  const version = useUpdates()[serverKey];
  if (!version) return null;
  return (
    <Banner
      severity="info"
      actions={<LinkButton onClick={() => runCommand('patchbay.update', serverKey)}>Review Update</LinkButton>}
    >
      Version {version} is available.
    </Banner>
  );
}
