import {
  ANY_SHAPE,
  constantOf,
  JSON_VARIANT,
  type FormShapes,
  type ListControl,
  type ObjectControl,
  type Shape,
  type Variant,
} from '../../../src/contracts/formShape';
import { memberPath } from '../../../src/contracts/jsonPath';
import { memoEach } from '../../../src/contracts/memo';
import { clip, count } from '../../../src/contracts/text';
import {
  asJsonNumber,
  itemsOf,
  jsonOf,
  NO_ARGUMENTS,
  NULL,
  readDraft,
  unpicked,
  type Draft,
  type Member,
} from './draft';
import {
  bestVariant,
  carriedOver,
  choiceJsonOf,
  draftOfJson,
  isOfType,
  isWhole,
  membersByName,
  shows,
} from './variants';

/** Where a value goes. */
interface Place {
  readonly name: string;
  readonly path: string;
  readonly shape: Shape;
  readonly isRequired: boolean;
  /** How many of the containers around it the user has not made. */
  readonly impliedDepth: number;
  readonly put: (draft: Draft | undefined) => void;
  /** For an item, and for a member that the schema does not name. */
  readonly remove?: () => void;
  readonly rename?: (name: string) => void;
  readonly nameError?: string;
  /** Something to know, which does not stop the call. */
  readonly note?: string;
}

interface Content {
  /** What is sent. */
  readonly value?: Draft;
  readonly error?: string;
  readonly children?: readonly Field[];
  /** For a list that is shown as one control. */
  readonly compact?: 'lines' | 'checkboxes';
  /** Adds an item or a member. */
  readonly add?: () => void;
}

/** A place with what the user entered there: all that it takes to draw it, to change it and to send it. */
export interface Field extends Omit<Place, 'put'>, Content {
  readonly variant: Variant;
  readonly variants: readonly Variant[];
  /** What its control shows. */
  readonly draft?: Draft;
  readonly isEntered: boolean;
  readonly isNull: boolean;
  /** How many fields come before it. */
  readonly position: number;
  readonly set: (draft: Draft | undefined) => void;
  readonly pick: (label: string) => void;
}

/** Past this many fields, an object or a list is edited as JSON. */
const MOST_FIELDS = 20_000;
/** A required object is there unasked, but required objects can hold each other without end. */
const MOST_IMPLIED = { depth: 4, fields: 1000 };
const MOST_CHECKBOXES = 24;
const NAME_CHARACTERS = 200;

const defaultOf = memoEach((shape: Shape) => draftOfJson(constantOf(shape) ?? shape.default));

/** Lays the arguments out by the schema. Each field's actions give `onChange` the arguments as they then are. */
export function fieldsOf(shapes: FormShapes, draft: Draft, onChange: (draft: Draft) => void = () => undefined): Field {
  const put = (next: Draft | undefined): void => onChange(next ?? NO_ARGUMENTS);
  const root = { name: 'Arguments', path: '', shape: shapes[0] ?? ANY_SHAPE, isRequired: true, impliedDepth: 0, put };
  return new Layout(shapes).field(root, draft);
}

/** The fields that stop the call, in the form's order. */
export function faultsIn(field: Field): Field[] {
  return [...((field.nameError ?? field.error) ? [field] : []), ...(field.children ?? []).flatMap(faultsIn)];
}

class Layout {
  private fields = 0;
  private impliedFields = 0;

  constructor(private readonly shapes: FormShapes) {}

  field({ put, ...place }: Place, given: Draft | undefined): Field {
    const { shape, isRequired } = place;
    const position = this.fields++;
    if (place.impliedDepth > 0) this.impliedFields++;
    const picked = given?.kind === 'picked' ? given : undefined;
    const entered = unpicked(given);
    const isNullAllowed = (draft?: Draft): boolean =>
      Boolean(shape.isNullable) && draft?.kind === 'json' && choiceJsonOf(draft) === 'null';
    const isNull = isNullAllowed(entered) && picked?.label !== JSON_VARIANT.label;
    const own = isNull ? undefined : entered;
    const variant = this.variantFor(shape, own, picked?.label, place.path === '');
    const variants = shape.variants.some(({ label }) => label === variant.label)
      ? shape.variants
      : [...shape.variants, variant];

    const usual = isRequired && !entered ? defaultOf(shape) : undefined;
    const fallback = usual && (shows(variant, usual) || isNullAllowed(usual)) ? usual : undefined;
    const isContainer = variant.kind === 'object' || variant.kind === 'list';
    const mayImply = place.impliedDepth < MOST_IMPLIED.depth && this.impliedFields < MOST_IMPLIED.fields;
    const isImplied = isContainer && isRequired && !entered && !isNullAllowed(fallback) && mayImply;
    const draft = isImplied ? (fallback ?? emptyOf(variant)) : own;
    const remembering = (label: string, next: Draft | undefined): Draft => ({
      kind: 'picked',
      label,
      drafts: new Map(picked?.drafts).set(variant.label, own).set(label, next),
    });
    const set = (next: Draft | undefined): void => put(variants.length > 1 ? remembering(variant.label, next) : next);

    const inner = { ...place, impliedDepth: isImplied ? place.impliedDepth + 1 : 0, put: set };
    const content = this.contentOf(inner, variant, draft);
    const value = isNull ? NULL : (content.value ?? fallback);
    const isForeign = own && variant === JSON_VARIANT && !isNullAllowed(own) && !content.error;
    const isRefused = isForeign && !shape.variants.some((each) => isOfType(each, own));
    return {
      ...{ ...place, ...content, variant, variants, draft, value, isNull, position, set },
      isEntered: entered !== undefined,
      error: content.error ?? (isRequired && !value ? 'Enter a value.' : undefined),
      note: isRefused ? 'The schema does not take this value.' : place.note,
      pick: (label) => {
        const next = variants.find((each) => each.label === label) ?? variant;
        put(remembering(label, carriedOver(this.shapes, next, own && content.value, picked?.drafts.get(label))));
      },
    };
  }

  /** JSON is the last resort, so there is a control for any value. */
  private variantFor(shape: Shape, draft: Draft | undefined, label: string | undefined, isRoot: boolean): Variant {
    const wanted = [JSON_VARIANT, ...shape.variants].find((each) => each.label === label);
    const best = (sample?: Draft): Variant | undefined => sample && bestVariant(this.shapes, shape.variants, sample);
    if (!draft)
      return (
        (wanted === JSON_VARIANT && shape.variants.length === 1 ? undefined : wanted) ??
        best(defaultOf(shape)) ??
        shape.variants[0] ??
        JSON_VARIANT
      );
    const variant = (wanted && shows(wanted, draft) ? wanted : best(draft)) ?? JSON_VARIANT;
    const size =
      variant.kind === 'object' ? variant.members.length : variant.kind === 'list' ? itemsOf(draft).length : 0;
    const isTooLarge = size > 0 && this.fields + size > MOST_FIELDS && !this.compactOf(variant, draft);
    return isTooLarge && !isRoot ? JSON_VARIANT : variant;
  }

  private contentOf(place: Place, variant: Variant, draft: Draft | undefined): Content {
    if (variant.kind === 'list') return this.list(place, variant, draft);
    if (!draft) {
      const isMap = variant.kind === 'object' && variant.members.length === 0;
      return isMap ? { add: this.object(place, variant, []).add } : {};
    }
    if (variant.kind === 'object' && draft.kind === 'object') return this.object(place, variant, draft.members);
    if (variant.kind === 'text' || variant.kind === 'choice') return { value: draft };
    if (jsonOf(draft) === '') return {};
    if (variant.kind !== 'number') return { value: draft, error: readDraft(draft).error };
    const isNumber = draft.kind === 'number' && asJsonNumber(draft.text) && (!variant.isWhole || isWhole(draft));
    return { value: draft, error: isNumber ? undefined : `Enter a ${variant.isWhole ? 'whole ' : ''}number.` };
  }

  private object({ path, impliedDepth, put }: Place, control: ObjectControl, members: readonly Member[]): Content {
    const declared = membersByName(control);
    const replace = (at: number, ...next: Member[]): void =>
      put({ kind: 'object', members: members.toSpliced(at, 1, ...next) });
    const placeOf = (name: string, shape = -1): Omit<Place, 'isRequired' | 'put'> => {
      return {
        name,
        path: memberPath(path, clip(name, NAME_CHARACTERS)),
        shape: this.shapes[shape] ?? ANY_SHAPE,
        impliedDepth,
      };
    };
    const indexes = new Map(members.flatMap(({ name, isNamedByUser }, at) => (isNamedByUser ? [] : [[name, at]])));
    const fields: [at: number, field: Field][] = control.members.map(({ name, shape, isRequired }) => {
      const at = indexes.get(name) ?? members.length;
      const putMember = (draft: Draft | undefined): void => replace(at, ...(draft ? [{ name, draft }] : []));
      return [at, this.field({ ...placeOf(name, shape), isRequired, put: putMember }, members[at]?.draft)];
    });

    const names = new Set(declared.keys());
    for (const [at, member] of members.entries()) {
      const { name, draft, isNamedByUser } = member;
      if (declared.has(name) && !isNamedByUser) continue;
      const isBlank = isNamedByUser && name === '';
      const place: Place = {
        ...placeOf(name, control.others),
        isRequired: !isBlank,
        note: control.others === undefined ? 'The schema does not name this member.' : undefined,
        nameError: isBlank
          ? unpicked(draft) && 'Enter a name.'
          : names.has(name)
            ? 'Another field has this name.'
            : undefined,
        put: (next) => replace(at, { ...member, draft: next }),
        rename: (next) => replace(at, { name: next, draft, isNamedByUser: true }),
        remove: () => (members.length > 1 || declared.size > 0 ? replace(at) : put(undefined)),
      };
      names.add(name);
      fields.push([at, this.field(place, draft)]);
    }
    const sent = fields
      .toSorted(([a], [b]) => a - b)
      .flatMap(([, { name, value }]) => (value ? { name, draft: value } : []));
    return {
      value: { kind: 'object', members: sent },
      children: fields.map(([, field]) => field),
      add: control.others === undefined ? undefined : () => replace(members.length, { name: '', isNamedByUser: true }),
    };
  }

  private list(place: Place, control: Variant & ListControl, draft: Draft | undefined): Content {
    const { leading, least } = control;
    const items = draft ? itemsOf(draft) : [];
    const tooFew = draft && items.length < least ? `Enter at least ${count(least, 'item')}.` : undefined;
    const compact = this.compactOf(control, draft);
    if (compact) return { value: draft, compact, error: tooFew };

    const slots = Array.from({ length: draft ? Math.max(items.length, leading.length) : 0 }, (_item, at) => items[at]);
    const put = (next: typeof slots): void => place.put({ kind: 'list', items: next, isItemized: true });
    const lastEntered = slots.findLastIndex(unpicked);
    const children = slots.map((item, at) => {
      const shape = leading[at] ?? control.items;
      const isFurther = at >= leading.length;
      const remove = (): void => (slots.length > 1 ? put(slots.toSpliced(at, 1)) : place.put(undefined));
      const itemPlace: Place = {
        name: `${place.name}[${at}]`,
        path: `${place.path}[${at}]`,
        shape: this.shapes[shape ?? -1] ?? ANY_SHAPE,
        isRequired: isFurther || at < Math.max(least, lastEntered),
        impliedDepth: place.impliedDepth,
        note: shape === undefined ? 'The schema does not take this many items.' : undefined,
        put: (next) => put(slots.with(at, next)),
        remove: isFurther ? remove : undefined,
      };
      return this.field(itemPlace, item);
    });
    // A gap in a tuple must not move what follows it.
    const sent = children.map(
      ({ value }, at) => value ?? (at < Math.min(leading.length, lastEntered) ? NULL : undefined),
    );
    const canGrow = control.items !== undefined && (draft !== undefined || leading.length === 0);
    return {
      value: draft && { kind: 'list', items: sent },
      error: slots.length < least ? tooFew : undefined,
      children: draft && children,
      add: canGrow ? () => put([...slots, undefined]) : undefined,
    };
  }

  private compactOf(control: Variant, draft: Draft | undefined): Content['compact'] {
    if (control.kind !== 'list' || control.leading.length > 0) return undefined;
    if (draft?.kind === 'list' && draft.isItemized) return undefined;
    const [variant, other] = this.shapes[control.items ?? -1]?.variants ?? [];
    const items = draft ? itemsOf(draft) : [];
    if (!variant || other) return undefined;
    if (variant.kind === 'text') return draft?.kind === 'lines' || items.length === 0 ? 'lines' : undefined;
    if (variant.kind !== 'choice' || Math.max(variant.choices.length, items.length) > MOST_CHECKBOXES) return undefined;
    const ticked = new Set(items.flatMap((item) => (item && shows(variant, item) ? choiceJsonOf(item) : [])));
    return ticked.size === items.length ? 'checkboxes' : undefined;
  }
}

/** The value with nothing in it, for the variants that have one. */
export function emptyOf({ kind }: Variant): Draft | undefined {
  if (kind === 'text') return { kind, text: '' };
  if (kind === 'list') return { kind, items: [] };
  return kind === 'object' ? NO_ARGUMENTS : undefined;
}
