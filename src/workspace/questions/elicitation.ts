import type { ElicitRequestFormParams, ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import { isSecureUrl, placeOf } from '../../connection/oauth/secureUrl';
import type { Answerer } from '../../connection/types';
import { abortable, yieldIfDue } from '../../contracts/async';
import { isRecord } from '../../contracts/json';
import type { Redact } from '../../contracts/ports';
import { failure, type PatchbayError } from '../../contracts/problem';
import { clip, count } from '../../contracts/text';
import { fieldsOf, objectionTo, type FieldValue, type FormSchema } from './form';

const MESSAGE_CHARACTERS = 100_000;
const CAPTION_CHARACTERS = 1_000;
const URL_CHARACTERS = 8_000;
const FORM_CHARACTERS = 250_000;
const FORM_FIELDS = 100;

interface Asking {
  readonly ask: NonNullable<Answerer['elicit']>;
  readonly redact: Redact;
  readonly signal: AbortSignal;
}

/** Passes on a redacted, bounded copy of a server's question, and gives back only an answer that fits it. */
export async function askSafely(question: ElicitRequestParams, asking: Asking): Promise<ElicitResult> {
  const { ask, redact, signal } = asking;
  signal.throwIfAborted();
  const message = clip(redact(question.message), MESSAGE_CHARACTERS);
  if (question.mode !== 'url') return askForm({ ...question, message }, asking);
  const url = checkedUrl(question.url, redact);
  const { action } = await abortable(
    ask({ mode: 'url', message, url, elicitationId: question.elicitationId }, signal),
    signal,
  );
  return { action };
}

function refusal(reason: string): PatchbayError {
  return failure('protocol', `The server's question was refused: ${reason}.`);
}

function checkedUrl(address: string, redact: Redact): string {
  if (address.length > URL_CHARACTERS) throw refusal(`its address has more than ${count(URL_CHARACTERS, 'character')}`);
  if (!URL.canParse(address)) throw refusal('its address is not a URL');
  if (redact(address) !== address) throw refusal("its address contains one of the server's credentials");
  const url = new URL(address);
  if (!isSecureUrl(url)) throw refusal(`it would open ${placeOf(url)}, and only HTTPS opens (HTTP on loopback)`);
  if (url.username || url.password) throw refusal('its address has a user name, which can disguise its host');
  return url.href;
}

async function askForm(question: ElicitRequestFormParams, { ask, redact, signal }: Asking): Promise<ElicitResult> {
  const { properties, required } = question.requestedSchema;
  const schema: FormSchema = { type: 'object', properties, ...(required && { required }) };
  if (Object.keys(properties).length > FORM_FIELDS) throw refusal(`it has more than ${count(FORM_FIELDS, 'field')}`);
  if (JSON.stringify(schema).length > FORM_CHARACTERS) {
    throw refusal(`its form has more than ${count(FORM_CHARACTERS, 'character')}`);
  }

  // A masked name, choice or default has to reach the server as the server wrote it.
  const originals = new Map<string, string>();
  const requestedSchema = mapTexts(schema, (text, key) => {
    const shown = redact(text);
    if (shown !== text) originals.set(shown, text);
    return key === 'title' ? clip(shown, CAPTION_CHARACTERS) : shown;
  });
  const answer = await abortable(ask({ mode: 'form', message: question.message, requestedSchema }, signal), signal);
  if (answer.action !== 'accept') return { action: answer.action };
  const given = mapTexts(answer.content ?? {}, (text) => originals.get(text) ?? text);
  return { action: 'accept', content: await checkedContent(schema, new Map(Object.entries(given)), redact) };
}

/** The requested fields and no others, with defaults for those left out. */
async function checkedContent(
  schema: FormSchema,
  given: ReadonlyMap<string, FieldValue>,
  redact: Redact,
): Promise<Record<string, FieldValue>> {
  const content = new Map<string, FieldValue>();
  for (const field of fieldsOf(schema)) {
    await yieldIfDue();
    const value = given.get(field.name) ?? (objectionTo(field, field.default) ? undefined : field.default);
    const objection = objectionTo(field, value);
    if (objection) {
      const reason = clip(redact(`"${field.name}" ${objection}`), CAPTION_CHARACTERS);
      throw failure('protocol', `The answer to the server's question was not sent: ${reason}. Answer it again.`);
    }
    if (value !== undefined) content.set(field.name, value);
  }
  return Object.fromEntries(content);
}

/** A copy with every string and key changed. `key` is the property that holds the string. */
function mapTexts<T>(value: T, change: (text: string, key?: string) => string, key?: string): T {
  if (typeof value === 'string') return change(value, key) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapTexts(item, change)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [change(name), mapTexts(item, change, name)]),
  ) as T;
}
