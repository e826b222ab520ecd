import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { FormShapes } from '../../../src/contracts/formShape';
import { clip, revealInvisible } from '../../../src/contracts/text';
import { Field as Labelled, Icon, IconButton, LinkButton, Select, ShowMore, TextField } from '../../ui';
import { FieldActions } from './FieldActions';
import { FieldControl, hintOf, stateInWords } from './FieldControl';
import { emptyOf, faultsIn, type Field } from './fields';
import { draftOfJson, shows } from './variants';
import './form.css';

const PAGE = 50;
/** Groups that come later start folded, so that no schema draws thousands of controls at once. */
const UNFOLDED_FIELDS = 150;
const LABEL_CHARACTERS = 200;
const CONTROLS = 'vscode-text-field, vscode-text-area, vscode-checkbox, select, .link-button';

interface Props {
  readonly shapes: FormShapes;
  readonly field: Field;
  readonly showErrors: boolean;
}

export function FormFields(props: Props): JSX.Element {
  const { field } = props;
  if (field.variants.length === 1 && field.children?.length === 0 && !field.add)
    return <p class="muted">This tool has no parameters.</p>;
  return (
    <div class="stack">
      <VariantPicker field={field} label="Kind of arguments" />
      <Children {...props} />
    </div>
  );
}

function VariantPicker({ field, label }: { readonly field: Field; readonly label: string }): JSX.Element | null {
  if (field.variants.length === 1) return null;
  const options = field.variants.map((variant) => ({ value: variant.label, label: revealInvisible(variant.label) }));
  return <Select label={label} hideLabel value={field.variant.label} options={options} onChange={field.pick} />;
}

/** Gives a function that moves the focus, after the next render, to the first control in a part of the element. */
function useFocusWithin(): [RefObject<HTMLDivElement>, (part: string) => void] {
  const element = useRef<HTMLDivElement>(null);
  const wanted = useRef<string>();
  useLayoutEffect(() => {
    const part = wanted.current ? element.current?.querySelector(`:scope > ${wanted.current}`) : undefined;
    (part?.querySelector<HTMLElement>(CONTROLS) ?? part?.querySelector('button'))?.focus();
    wanted.current = undefined;
  });
  return [element, (part) => (wanted.current = part)];
}

function Children({ shapes, field, showErrors }: Props): JSX.Element {
  const { children = [], add } = field;
  const [page, setPage] = useState(PAGE);
  const [added, setAdded] = useState<number>();
  const [element, focus] = useFocusWithin();
  const path = revealInvisible(field.path);
  const addOne = (): void => {
    setAdded(children.length);
    focus('.argument:nth-last-child(1 of .argument)');
    add?.();
  };
  const noun = field.variant.kind === 'list' ? 'Item' : 'Member';
  const firstFault = showErrors ? children.findIndex((child) => faultsIn(child).length > 0) : -1;
  // Past the page, the first fault shows too, and stays once it is mended.
  const kept = useRef(new Set<number>())
    .current.add(firstFault)
    .add(added ?? -1);
  const shown = children.flatMap((child, at) => (at < page || kept.has(at) ? [{ child, at }] : []));
  return (
    <div ref={element} class="stack" role="group" aria-label={path || 'Parameters'}>
      {shown.map(({ child, at }) => (
        <Argument
          key={child.remove ? at : `.${child.name}`}
          {...{ shapes, showErrors }}
          field={child}
          isNew={at === added}
          onRemove={() => focus(add ? '.argument-add' : '.argument')}
        />
      ))}
      <ShowMore remaining={children.length - shown.length} onClick={() => setPage(page + PAGE)} />
      {add && (
        <div class="argument-add">
          <LinkButton label={`Add ${noun}${path && ` to ${path}`}`} onClick={addOne}>
            Add {noun}
          </LinkButton>
        </div>
      )}
    </div>
  );
}

function Argument(props: Props & { readonly isNew: boolean; readonly onRemove: () => void }): JSX.Element {
  const { shapes, field, showErrors } = props;
  const { variant, children, remove, rename } = field;
  const [isFolded, setFolded] = useState(!props.isNew && field.position > UNFOLDED_FIELDS && children !== undefined);
  const [element, focus] = useFocusWithin();
  const [hasFocus, setHasFocus] = useState(false);
  const hidesFault = isFolded && showErrors && faultsIn(field).length > 0;
  useLayoutEffect(() => void (hidesFault && setFolded(false)), [hidesFault]);

  const path = revealInvisible(field.path);
  const error = showErrors ? field.error : undefined;
  const isGroup = (variant.kind === 'object' || variant.kind === 'list') && !field.compact;
  const isOpen = !isFolded || !children;
  const label = (
    <span class="field-label">
      {rename ? 'Value' : revealInvisible(clip(field.name, LABEL_CHARACTERS))}
      {field.isRequired && !remove && <span class="muted"> (required)</span>}
    </span>
  );
  const start = (): void => {
    const usual = draftOfJson(field.shape.default);
    field.set(usual && shows(variant, usual) ? usual : emptyOf(variant));
    focus('.argument-body > .argument-group');
  };
  const state = stateInWords(field);
  const removal = remove && (
    <IconButton icon="close" label={`Remove ${path}`} onClick={() => (props.onRemove(), remove())} />
  );
  return (
    <div
      ref={element}
      class={rename ? 'argument card' : 'argument'}
      onFocusIn={() => setHasFocus(true)}
      onFocusOut={({ currentTarget, relatedTarget }) =>
        setHasFocus(currentTarget.contains(relatedTarget as Node | null))
      }
    >
      {rename && (
        <div class="argument-name">
          <TextField
            label={`Name of ${path}`}
            hideLabel
            placeholder="Name"
            value={field.name}
            error={showErrors ? field.nameError : undefined}
            onInput={rename}
          />
          {removal}
        </div>
      )}
      <div class="argument-head">
        {children ? (
          <button type="button" class="argument-fold" aria-expanded={isOpen} onClick={() => setFolded(isOpen)}>
            <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
            {label}
          </button>
        ) : (
          label
        )}
        <FieldActions field={field} fieldHasFocus={hasFocus} onAct={() => focus('.argument-body')} />
        {!rename && removal}
      </div>
      {isOpen && (
        <div class="argument-body">
          <VariantPicker field={field} label={`Type of ${path}`} />
          {isGroup ? (
            <>
              <Labelled label={path} hideLabel hint={hintOf(field)} error={error}>
                {state && <span class="muted small">{state}</span>}
              </Labelled>
              <div class="argument-group">
                {children || field.add ? (
                  <Children {...{ shapes, field, showErrors }} />
                ) : (
                  <LinkButton label={`Fill In ${path}`} onClick={start}>
                    Fill In
                  </LinkButton>
                )}
              </div>
            </>
          ) : (
            <FieldControl shapes={shapes} field={field} error={error} />
          )}
        </div>
      )}
    </div>
  );
}
