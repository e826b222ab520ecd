import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function EditorView(_route: Routes['editor']): JSX.Element {
  return <div class="view" />;
}
