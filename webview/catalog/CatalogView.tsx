import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';

export function CatalogView(_route: Routes['catalog']): JSX.Element {
  return <div class="view" />;
}
