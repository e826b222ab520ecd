import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function ActivityView(_route: Routes['activity']): JSX.Element {
  return <div class="view" />;
}
