import { runInNewContext } from 'node:vm';
import { Validator, type OutputUnit, type SchemaDraft } from '@cfworker/json-schema';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { holdsExactNumber } from '../contracts/exactNumber';
import { memberPath } from '../contracts/jsonPath';
import type { Breach, OutputCheck } from '../contracts/messages/tools';
import { messageOf } from '../contracts/problem';
import { clip, MASK } from '../contracts/text';
import { append } from './append';
import { pointerKeys } from './schema/references';
import type { Schema } from './schema/schema';

const ROOT = 'structuredContent';
/** A server's `pattern` can run for ever. */
const DEADLINE_MS = 500;
const MOST_BREACHES = 10;
const CHARACTERS = 300;
/** These only announce the errors that follow them. */
const HEADINGS = new Set([
  ...['$ref', '$recursiveRef', 'allOf', 'if', 'dependentSchemas', 'properties', 'patternProperties'],
  ...['additionalProperties', 'unevaluatedProperties', 'items', 'prefixItems', 'additionalItems', 'unevaluatedItems'],
]);
/** The validator compares doubles, so it can be wrong about these for a long number. */
const NEED_EXACT_DIGITS = new Set(['exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'uniqueItems']);

/** For a redacted result. It is for the user's own calls only, since it holds the thread for up to its deadline. */
export function checkOutput(schema: Schema, result: CallToolResult, deadlineMs = DEADLINE_MS): OutputCheck | undefined {
  const data: unknown = result.structuredContent;
  if (result.isError) return undefined;
  if (data === undefined) {
    const message = 'The tool has an output schema, so the result must have this member.';
    return { verdict: 'breaks', breaches: [{ path: ROOT, message }], total: 1 };
  }
  let found: OutputCheck | undefined;
  const check = (): void => {
    // The validator writes into its schema, and knows no exact numbers.
    const [plainSchema, plainData] = JSON.parse(JSON.stringify([schema, data])) as [Schema, unknown];
    // The first pass stops early, so that there is an answer even if the list of all breaches takes too long.
    for (const stopsEarly of [true, false]) {
      const { valid, errors } = new Validator(plainSchema, draftOf(schema), stopsEarly).validate(plainData);
      const causes = causesIn(errors, data);
      const breaches = causes.slice(0, MOST_BREACHES).map((cause) => breachOf(cause, data));
      if (causes.length > 0) found = { verdict: 'breaks', breaches, total: causes.length };
      if (valid) return;
    }
  };
  try {
    runInNewContext('check()', { check }, { timeout: deadlineMs });
    return found ?? { verdict: 'fits' };
  } catch (error) {
    const isLate = (error as { code?: unknown }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    const cause = clip(
      messageOf(error)
        .split('\n')[0]
        ?.replace(/\s+Absolute URI.*/, '') ?? '',
      CHARACTERS,
    );
    const reason = isLate ? `That takes more than ${deadlineMs} ms.` : `The schema cannot be applied: ${cause}`;
    return found ?? { verdict: 'unchecked', reason };
  }
}

function draftOf({ $schema }: Schema): SchemaDraft {
  const name = typeof $schema === 'string' ? $schema : '';
  if (name.includes('draft-04')) return '4';
  if (/draft-0[67]/.test(name)) return '7';
  return name.includes('2019-09') ? '2019-09' : '2020-12';
}

/** The errors that say what is wrong. Of a union's branches, only the one that the value comes closest to counts. */
function causesIn(errors: readonly OutputUnit[], data: unknown): OutputUnit[] {
  const causes: OutputUnit[] = [];
  for (let at = 0, error; (error = errors[at++]);) {
    if (error.keyword !== 'anyOf' && error.keyword !== 'oneOf') {
      if (!HEADINGS.has(error.keyword) && !isDoubtful(error, data)) causes.push(error);
      continue;
    }
    const branches = new Map<string, OutputUnit[]>();
    const prefix = `${error.keywordLocation}/`;
    for (let inner, branch = ''; (inner = errors[at]) && isWithin(inner, error); at++) {
      // The error of a `false` schema does not tell where that is.
      if (inner.keyword !== 'false') branch = inner.keywordLocation.slice(prefix.length).split('/')[0] ?? '';
      append(branches, branch, inner);
    }
    const fitsSeveral = error.keyword === 'oneOf' && !error.error.includes('(0 matches)');
    const readings = fitsSeveral ? [] : [...branches.values()].map((branch) => causesIn(branch, data));
    const distance = (reading: OutputUnit[]): number =>
      reading.reduce((sum, cause) => sum + weightOf(cause, error.instanceLocation), 0);
    const [closest, next] = readings.sort((a, b) => distance(a) - distance(b));
    const isClear = closest && (closest.length === 0 || !next || distance(closest) < distance(next));
    for (const cause of isClear ? closest : [error]) causes.push(cause);
  }
  return causes;
}

function isWithin(inner: OutputUnit, union: OutputUnit): boolean {
  const isBelow = `${inner.instanceLocation}/`.startsWith(`${union.instanceLocation}/`);
  return isBelow && (inner.keyword === 'false' || inner.keywordLocation.startsWith(`${union.keywordLocation}/`));
}

/** Another type, or another tag, means that a branch was not meant at all. */
function weightOf({ keyword, instanceLocation }: OutputUnit, union: string): number {
  if (keyword === 'type' && instanceLocation === union) return 1e9;
  return keyword === 'const' || keyword === 'enum' ? 1000 : 1;
}

/** A mask is not what the server sent. */
function isDoubtful({ keyword, instanceLocation }: OutputUnit, data: unknown): boolean {
  const { value } = follow(data, instanceLocation);
  if (typeof value === 'string' && value.includes(MASK))
    return keyword !== 'false' && (keyword !== 'type' || value === MASK);
  return NEED_EXACT_DIGITS.has(keyword) && holdsExactNumber(value);
}

function breachOf({ keyword, instanceLocation, error }: OutputUnit, data: unknown): Breach {
  const { path } = follow(data, instanceLocation);
  const [, missing] = (keyword === 'required' && /"(.*)"\.$/s.exec(error)) || [];
  if (missing !== undefined)
    return { path: clip(memberPath(path, missing), CHARACTERS), message: 'It is required, and missing.' };
  return { path: clip(path, CHARACTERS), message: clip(inPlainWords(keyword, error), CHARACTERS) };
}

function inPlainWords(keyword: string, error: string): string {
  if (keyword === 'false') return 'The schema does not allow it.';
  if (keyword === 'anyOf' || error.includes('(0 matches)')) return 'It fits none of the alternatives.';
  if (keyword === 'oneOf') return 'It fits more than one alternative of "oneOf".';
  return error.replace(/^Instance type (".*") is invalid\./, 'Its type is $1.').replace(/^Instance/, 'It');
}

function follow(data: unknown, pointer: string): { path: string; value: unknown } {
  let [path, value] = [ROOT, data];
  for (const key of pointerKeys(pointer)) {
    path = memberPath(path, Array.isArray(value) ? Number(key) : key);
    value = (value as Record<string, unknown> | undefined)?.[key];
  }
  return { path, value };
}
