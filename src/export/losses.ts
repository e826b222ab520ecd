// What it means that a client has no place for a field. A new field does not compile until it has a row here.
import type { ServerEntry } from '../contracts/config';
import type { Loss } from '../contracts/export';
import { clip } from '../contracts/text';

type Group = 'oauth' | 'timeouts';
export type FieldName =
  | Exclude<keyof ServerEntry, Group>
  | { [Name in Group]: `${Name}.${keyof NonNullable<ServerEntry[Name]> & string}` }[Group];

interface Consequence {
  readonly kind: Loss['kind'];
  readonly effect: string;
  /** Values that say no more than leaving the field out. */
  readonly harmless?: readonly unknown[];
}

const guard = (effect: string, ...harmless: unknown[]): Consequence => ({ kind: 'guard', effect, harmless });
const setting = (effect: string, ...harmless: unknown[]): Consequence => ({ kind: 'setting', effect, harmless });
const leftOut = (effect: string, ...harmless: unknown[]): Consequence => ({ kind: 'server', effect, harmless });

const UNUSABLE = leftOut('the server would not work');
const OWN_DEADLINE = setting('its own deadline applies');
const OWN_SIGN_IN = setting('it signs in its own way');
const OWN_REDIRECT = setting('its sign-in returns to another address, which the issuer must allow');

/** `null` for a field whose loss changes nothing. */
const CONSEQUENCES: Readonly<Record<FieldName, Consequence | null>> = {
  enabled: leftOut('a disabled server stays out of its file', true),
  command: UNUSABLE,
  args: UNUSABLE,
  env: UNUSABLE,
  url: UNUSABLE,
  headers: UNUSABLE,
  transport: leftOut('it cannot reach a server that has only SSE', 'auto', 'streamable-http'),
  cwd: setting('the server starts elsewhere'),
  envFile: setting("the server does not get that file's variables"),
  caFile: setting('it must be made to trust that authority itself'),
  protocol: setting('it chooses the revision itself', 'legacy', 'auto'),
  includeTools: guard('it offers every tool'),
  excludeTools: guard('it offers those tools too'),
  sandbox: guard('the server runs unconfined there', false),
  roots: guard("it tells the server of the project's folders, which may widen its reach", true),
  'oauth.scopes': guard('its sign-in may ask for more rights'),
  'oauth.grantType': OWN_SIGN_IN,
  'oauth.clientId': OWN_SIGN_IN,
  'oauth.clientSecret': OWN_SIGN_IN,
  'oauth.clientMetadataUrl': OWN_SIGN_IN,
  'oauth.callbackPort': OWN_REDIRECT,
  'oauth.redirectUri': OWN_REDIRECT,
  'timeouts.connectSeconds': OWN_DEADLINE,
  'timeouts.listSeconds': OWN_DEADLINE,
  'timeouts.callSeconds': OWN_DEADLINE,
  start: setting('it decides when the server starts', 'eager'),
  exposure: setting('it decides how the tools reach the model', 'direct'),
  share: setting('each of its sessions has an instance of its own', false),
  dev: setting('it neither restarts the server at a save nor debugs it'),
  secretPrompts: null,
};

/** What leaving this field out costs, if anything. */
export function lossOf(field: FieldName, value: unknown, client: string): Omit<Loss, 'server'> | undefined {
  const consequence = CONSEQUENCES[field];
  if (!consequence || consequence.harmless?.includes(value)) return undefined;
  const names = Array.isArray(value) && value.length > 0 ? ` (${clip(value.join(', '), 200)})` : '';
  return { kind: consequence.kind, message: `${client} cannot express "${field}"${names}, so ${consequence.effect}.` };
}

/** It may be a guard of a later Patchbay, or a misspelt one. */
export function lossOfUnknown(key: string): Omit<Loss, 'server'> {
  return {
    kind: 'guard',
    message: `Patchbay does not know "${clip(key, 40)}", so whatever it restricts is not exported.`,
  };
}

/** What was lost already as another client's file was read. An unknown key or a pattern of tools may have been a guard. */
export function lossOfIncluded(note: string): Omit<Loss, 'server'> {
  return { kind: /no use for|switches off/.test(note) ? 'guard' : 'setting', message: `In its included file: ${note}` };
}

/** Thrown for a server that cannot be written so that it works as it does here. */
export class Inexpressible extends Error {}
