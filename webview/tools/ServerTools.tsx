import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';

/** One server's tools with their switches. */
export function ServerTools(_props: { serverKey: ServerKey }): JSX.Element {
  return <div />;
}
