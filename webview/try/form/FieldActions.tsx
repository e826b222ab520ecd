import type { JSX } from 'preact';
import { revealInvisible } from '../../../src/contracts/text';
import { IconButton } from '../../ui';
import { itemsOf, NULL } from './draft';
import { emptyOf, type Field } from './fields';

/** What typing cannot say. They show with the pointer or the focus and come before the control, so Tab passes them by. */
export function FieldActions({ field, onAct }: { readonly field: Field; readonly onAct: () => void }): JSX.Element {
  const { variant, draft, isEntered, isNull, set } = field;
  const path = revealInvisible(field.path);
  const action = (icon: string, label: string, act: () => void): JSX.Element => (
    <IconButton icon={icon} label={label} onClick={() => (act(), onAct())} />
  );
  const canBeEmpty = (variant.kind === 'text' || variant.kind === 'list') && !draft;
  return (
    <div class="argument-actions">
      {field.compact &&
        action('list-ordered', `Edit ${path} item by item`, () =>
          set({ kind: 'list', items: draft ? itemsOf(draft) : [undefined], isItemized: true }),
        )}
      {canBeEmpty &&
        action(variant.kind === 'text' ? 'quote' : 'symbol-array', `Send ${path} empty`, () => set(emptyOf(variant)))}
      {field.shape.isNullable && !isNull && action('circle-slash', `Send ${path} as null`, () => set(NULL))}
      {isEntered && !field.remove && action('discard', `Clear ${path}`, () => set(undefined))}
    </div>
  );
}
