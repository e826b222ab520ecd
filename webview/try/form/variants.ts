import { parseExact } from '../../../src/contracts/exactJson';
import { ExactNumber } from '../../../src/contracts/exactNumber';
import {
  ANY_SHAPE,
  constantOf,
  type FormShapes,
  type ObjectControl,
  type Variant,
} from '../../../src/contracts/formShape';
import { canonicalJson, isRecord } from '../../../src/contracts/json';
import { memoEach } from '../../../src/contracts/memo';
import { asJsonNumber, draftOf, itemsOf, jsonOf, readDraft, unpicked, type Draft } from './draft';

/** As a choice spells it; `undefined` while it is half-typed. */
export const choiceJsonOf = memoEach((draft: Draft): string | undefined => {
  const { value } = readDraft(draft);
  return value === undefined ? undefined : canonicalJson(value);
});

export const membersByName = memoEach(
  ({ members }: ObjectControl) => new Map(members.map((member) => [member.name, member])),
);

export function isWhole(draft: Draft): boolean {
  const { value } = readDraft(draft);
  return value instanceof ExactNumber ? /^-?\d+(?:\.0+)?(?:e\+?\d+)?$/i.test(value.value) : Number.isInteger(value);
}

/** Whether the variant's control can show the draft with nothing lost. */
export function shows(variant: Variant, draft: Draft): boolean {
  switch (variant.kind) {
    case 'json':
      return true;
    case 'choice':
      return variant.choices.some(({ json }) => json === choiceJsonOf(draft));
    case 'list':
      return draft.kind === 'list' || draft.kind === 'lines';
    case 'text':
      // A text area would turn a carriage return into a line feed.
      return draft.kind === 'text' && !draft.text.includes('\r');
    default:
      return draft.kind === variant.kind;
  }
}

/** Whether the value is of the variant's type, which it can be even where only JSON can show it. */
export function isOfType(variant: Variant, draft: Draft): boolean {
  const { value } = readDraft(draft);
  if (variant.kind === 'text') return typeof value === 'string';
  if (variant.kind === 'number') return typeof value === 'number' || value instanceof ExactNumber;
  if (variant.kind === 'object') return isRecord(value);
  return variant.kind === 'list' ? Array.isArray(value) : shows(variant, draft);
}

export function bestVariant(shapes: FormShapes, variants: readonly Variant[], draft: Draft): Variant | undefined {
  const candidates = variants.filter((variant) => shows(variant, draft));
  if (candidates.length <= 1) return candidates[0];
  const fits = candidates.map((variant) => fitOf(shapes, variant, draft));
  return candidates[fits.indexOf(Math.max(...fits))];
}

/** It looks one level down and no further, since unions within unions would multiply. */
function fitOf(shapes: FormShapes, variant: Variant, draft: Draft): number {
  const isShown = (shape: number | undefined, inner: Draft | undefined): boolean => {
    const [value, { variants, isNullable }] = [unpicked(inner), shapes[shape ?? -1] ?? ANY_SHAPE];
    return !value || variants.some((each) => shows(each, value)) || (!!isNullable && choiceJsonOf(value) === 'null');
  };
  if (variant.kind === 'json') return -Infinity;
  if (variant.kind === 'number') return variant.isWhole && !isWhole(draft) ? -1 : 0;
  if (variant.kind === 'list') return isShown(variant.leading[0] ?? variant.items, itemsOf(draft)[0]) ? 0 : -1;
  if (variant.kind !== 'object' || draft.kind !== 'object') return 0;
  let fit = 0;
  let missing = variant.members.filter(({ isRequired }) => isRequired).length;
  for (const { name, draft: inner } of draft.members) {
    const member = membersByName(variant).get(name);
    if (member?.isRequired) missing--;
    if (!isShown(member?.shape ?? variant.others, inner)) fit -= 1000;
    else if (member) fit += 2;
    else if (variant.others !== undefined) fit++;
  }
  return fit - missing;
}

/** What a variant holds when the user turns to it: what it held before, or what it can take over from the last one. */
export function carriedOver(shapes: FormShapes, variant: Variant, from?: Draft, earlier?: Draft): Draft | undefined {
  if (variant.kind === 'json') return from ? { kind: 'json', text: jsonOf(from) } : earlier;
  const parsed = from?.kind === 'json' ? readDraft(from).value : undefined;
  if (parsed !== undefined && shows(variant, draftOf(parsed))) return draftOf(parsed);
  if (variant.kind === 'object') {
    const shared = (from?.kind === 'object' ? from.members : []).filter(({ name }) => {
      const member = membersByName(variant).get(name);
      return member && !constantOf(shapes[member.shape]);
    });
    const names = new Set(shared.map(({ name }) => name));
    const kept = (earlier?.kind === 'object' ? earlier.members : []).filter(({ name }) => !names.has(name));
    return { kind: 'object', members: [...shared, ...kept] };
  }
  if (earlier && shows(variant, earlier)) return earlier;
  if (variant.kind === 'choice' && variant.choices.length === 1) return draftOfJson(variant.choices[0]?.json);
  if (from && shows(variant, from)) return from;
  const text = from?.kind === 'text' || from?.kind === 'number' ? from.text : '';
  if (variant.kind === 'text' && from?.kind === 'number') return { kind: 'text', text };
  return variant.kind === 'number' && asJsonNumber(text) ? { kind: 'number', text } : undefined;
}

export function draftOfJson(json: string | undefined): Draft | undefined {
  return json ? draftOf(parseExact(json)) : undefined;
}
