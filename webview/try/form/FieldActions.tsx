import type { JSX } from 'preact';
import { revealInvisible } from '../../../src/contracts/text';
import { IconButton } from '../../ui';
import { itemsOf, NULL } from './draft';
import { emptyOf, type Field } from './fields';

const EMPTY_ICONS: Record<string, string> = { list: 'symbol-array', object: 'symbol-object' };

interface Props {
  readonly field: Field;
  /** They come before the control, so Tab passes them by, and Shift+Tab from the control reaches them. */
  readonly fieldHasFocus: boolean;
  readonly onAct: () => void;
}

/** What typing cannot say. */
export function FieldActions({ field, fieldHasFocus, onAct }: Props): JSX.Element {
  const { variant, draft, isEntered, isNull, set } = field;
  const path = revealInvisible(field.path);
  const action = (icon: string, label: string, act: () => void): JSX.Element => (
    <IconButton icon={icon} label={label} tabIndex={fieldHasFocus ? 0 : -1} onClick={() => (act(), onAct())} />
  );
  const empty = draft ? undefined : emptyOf(variant);
  return (
    <div class="argument-actions">
      {field.compact &&
        action('list-ordered', `Edit ${path} item by item`, () =>
          set({ kind: 'list', items: draft ? itemsOf(draft) : [undefined], isItemized: true }),
        )}
      {empty && action(EMPTY_ICONS[empty.kind] ?? 'quote', `Send ${path} empty`, () => set(empty))}
      {field.shape.isNullable && !isNull && action('circle-slash', `Send ${path} as null`, () => set(NULL))}
      {isEntered && !field.remove && action('discard', `Clear ${path}`, () => set(undefined))}
    </div>
  );
}
