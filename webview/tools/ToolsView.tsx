import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function ToolsView(_route: Routes['tools']): JSX.Element {
  return <div class="view" />;
}
