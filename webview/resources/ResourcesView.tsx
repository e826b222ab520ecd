import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function ResourcesView(_route: Routes['resources']): JSX.Element {
  return <div class="view" />;
}
