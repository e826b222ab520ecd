import { withValues } from '../config/extractSecrets';
import { secretsIn } from '../config/template';
import type { ServerDraft, ServerEntry } from '../contracts/config';
import { canonicalJson, omit } from '../contracts/json';
import type { Pair, ServerForm } from '../contracts/messages/editor';
import { foldName, PAIR_FIELDS, type PairField } from '../contracts/messages/serverForm';
import { rawForm } from './formReading';

const TARGET_FIELDS = ['command', 'args', 'url', 'transport', 'protocol'];

/** The form with the pasted command or address, variables and headers. What the paste does not mention stays, and so does a sandbox. */
export function withPasted(form: ServerForm, draft: ServerDraft): ServerForm {
  // The import's names for the credentials may be taken here, so they are found and named afresh.
  const pasted = rawForm(form.id, form.scopeId, withValues(draft));
  const rest = omit(form.fields, TARGET_FIELDS);
  const rows = (field: PairField): Pair[] => {
    const unused = new Map(pasted[field].map((pair) => [foldName(field, pair.name), pair]));
    const present = form[field].map((pair) => {
      const { kept } = unused.get(foldName(field, pair.name)) ?? {};
      unused.delete(foldName(field, pair.name));
      // A README's placeholder replaces no key.
      const isValue = kept && !(pair.secret && secretsIn(kept).length > 0);
      return isValue ? { name: pair.name, value: '', kept } : pair;
    });
    return [...present, ...[...unused.values()].map(asNewRow)];
  };
  return {
    ...form,
    kind: pasted.kind,
    fields: { ...rest, ...pasted.fields, ...(rest.sandbox && { sandbox: rest.sandbox }) },
    env: rows('env'),
    headers: rows('headers'),
  };
}

/** An empty value has nothing to keep. */
export function asNewRow(pair: Pair): Pair {
  return { ...pair, kept: pair.kept || undefined };
}

/** The form without what an earlier paste brought. */
export function withoutPasted(form: ServerForm, entry: ServerEntry): ServerForm {
  const rows = (field: PairField): Pair[] => form[field].filter(({ name }) => !Object.hasOwn(entry[field] ?? {}, name));
  const hasOwnSandbox = canonicalJson(form.fields.sandbox) !== canonicalJson(entry.sandbox);
  const brought = Object.keys(entry).filter((field) => field !== 'sandbox' || !hasOwnSandbox);
  return { ...form, fields: omit(form.fields, brought), env: rows('env'), headers: rows('headers') };
}

/** The variables and headers of the filled form that the paste did not bring. */
export function rowsBeside(form: ServerForm, entry: ServerEntry): string[] {
  return PAIR_FIELDS.flatMap((field) => {
    const pasted = Object.keys(entry[field] ?? {}).map((name) => foldName(field, name));
    return form[field].map(({ name }) => name).filter((name) => !pasted.includes(foldName(field, name)));
  });
}
