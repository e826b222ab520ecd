import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function TryView(_route: Routes['try']): JSX.Element {
  return <div class="view" />;
}
