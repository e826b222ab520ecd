import type { FormShapes } from '../../src/contracts/formShape';
import { draftOf, jsonOf, NO_ARGUMENTS, readArguments, type Draft } from './form/draft';
import { faultsIn, fieldsOf } from './form/fields';

/** A tool's arguments. The tab that shows has the say, and the other follows when it is turned to. */
export interface Input {
  readonly mode: 'form' | 'json';
  readonly draft: Draft;
  readonly json: string;
  /** The JSON as the form last wrote it. While it stays so, the form keeps what JSON cannot say. */
  readonly written?: string;
  /** The call in Activity whose credentials the masks in the arguments stand for. */
  readonly repeats?: string;
}

/** The arguments as indented JSON, or why there are none. */
export type Arguments =
  { readonly json: string; readonly error?: undefined } | { readonly json?: undefined; readonly error: string };

export const NO_INPUT: Input = { mode: 'form', draft: NO_ARGUMENTS, json: '{}' };

/** Stays in the JSON tab while that holds no JSON object. */
export function inMode(shapes: FormShapes, input: Input, mode: Input['mode']): Input {
  if (mode === input.mode) return input;
  if (mode === 'json') {
    const json = jsonOf(fieldsOf(shapes, input.draft).value);
    return { ...input, mode, json, written: json };
  }
  if (input.json === input.written) return { ...input, mode };
  const { value, error } = readArguments(input.json);
  return error === undefined ? { ...input, mode, draft: draftOf(value) } : input;
}

export function argumentsOf(shapes: FormShapes, input: Input): Arguments {
  if (input.mode === 'json') {
    const { error } = readArguments(input.json);
    return error === undefined ? { json: input.json.trim() || '{}' } : { error };
  }
  const root = fieldsOf(shapes, input.draft);
  const [fault] = faultsIn(root);
  return fault ? { error: `${fault.path}: ${fault.nameError ?? fault.error}` } : { json: jsonOf(root.value) };
}
