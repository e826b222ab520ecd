import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function ServersView(_route: Routes['servers']): JSX.Element {
  return <div class="view" />;
}
