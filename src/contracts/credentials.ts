/** A name's last word that marks its value as a credential, also when run together with others, as in PGPASSWORD. */
const CREDENTIAL_ENDING =
  /(?:token|secrets?|passw(?:or)?d|passphrase|passcode|credentials?|authorization|(?:api|access|secret|private|app|auth|license)keys?)$/;
const CREDENTIAL_WORDS = wordSet('key auth authentication pass pw pat jwt bearer cookie creds sig signature salt hmac');
/** Words that follow the telling one and change nothing: TOKEN_PROD is still a token, where TOKEN_PATH is not. */
const QUALIFIER = /^(?:\d+|v\d+|value|header|b64|base64|hex|json|string|prod|production|dev|staging|test|live|ro|rw)$/;
const PLAIN_KEY_KINDS = wordSet(
  'public pub publishable primary foreign sort partition cache project space issue idempotency routing hot object',
);
const SWITCH_WORDS = wordSet('no use enable disable skip require allow max min num');

/** Formats that their issuers made recognisable. */
export const CREDENTIAL_SHAPE = new RegExp(
  `(?<![\\w-])(?:${[
    /gh[pousr]_[A-Za-z0-9]{20,}/,
    /(?:github_pat_|glpat-|glsa_|dop_v1_|shpat_|sbp_|sntry[su]_|lin_api_|ntn_|figd_|pypi-|tvly-|pplx-|ctx7sk-|ATATT)[\w=-]{20,}/,
    /(?:sk|xai|fc)-(?=[\w-]{0,60}\d)[\w-]{20,}/,
    /(?:[sr]k_(?:live|test)|hf|npm|gsk|secret|whsec)_[A-Za-z0-9]{20,}/,
    /x(?:ox[a-z]|app)-[A-Za-z0-9-]{10,}/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?:AIza|ya29\.|GOCSPX-)[\w.-]{20,}/,
    /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
  ]
    .map(({ source }) => source)
    .join('|')})`,
);

/** The password in `scheme://user:password@host`. It may hold any character, so the surest reading comes first. */
export const URL_PASSWORDS = [
  /:\/\/[^\s/:[]{0,200}:(?<value>[^\s/]{1,500})@(?=localhost|[\w-]{1,63}[.:]\w)/dg,
  // With a slash, unless the colon is a drive's or a port's.
  /(?<!(?:http|ws|ssh|git|ftp)s?(?=:\/\/[^\s/:]{0,200}:\d{1,5}\/)):\/\/(?![a-z]:[\\/])[^\s/:@[]{0,200}:(?<value>(?:(?![?&;]\w{1,50}=|:\/\/)[^\s"']){1,500})@/dgi,
  /:\/\/[^\s/:[]{0,200}:(?<value>[^\s/]{1,500})@/dg,
  // With a blank, if the address is all of the text.
  /^[\w+.-]{1,30}:\/\/[^\s/:[]{0,200}:(?!\d+\s)(?<value>[^/@\n]{1,100})@(?=[\w.-]+(?:[:/]\S*)?$)/dg,
];

/** The word before the credential in an `Authorization` header. */
export const AUTH_SCHEME = /^(?:bearer|basic|token|api-?key|key|bot|sentry-bearer)\s+/i;

const PLAIN_VALUES = [
  /^(?:true|false|yes|no|on|off|none|null|auto|enabled|disabled|required|optional|default|[01])?$/i,
  /^(?:oauth2?|basic|bearer|token|api[-_]?key|pat|azcli|interactive|envvar)$/i,
  /^(?:~|\.{1,2}|[A-Za-z]:)[\\/]/,
  /^\/(?:home|Users|etc|var|tmp|opt|usr|run|mnt|root|app|path|srv|data|workspaces?)\//,
  /^[\w./\\ -]+\.(?:json|pem|p8|p12|key|crt|txt|ya?ml|toml|env|pickle|db)$/i,
  /^(?:\$\{[^}]*\}|\$[A-Z_]+|%\w+%|op:\/\/.*)$/,
];

const PLACEHOLDERS = [
  /^(?:<[^<>]+>|\[[\w -]+\]|\{\{?[\w .-]+\}\}?|__\w+__)$/,
  /^(?:[a-z\d]{1,10}[ _-]){0,3}your[ _-][\w .'/()-]*$/i,
  /^(?:insert|replace|paste|enter|put|add)[ _-][\w -]*(?:key|token|secret|password|this|pat)$/i,
  /^(?:your|YOUR|Your)[A-Z][A-Za-z]*$|^your[a-z]*(?:key|token|password|secret)$/,
  /^[\w .-]*[ _-](?:here|placeholder)$/i,
  /^(?:[\w-]{1,16}[_-])?(?:x{3,}(?:[_-]x+)*|\*{3,}|\.{3}|…)$/i,
  /^(?:change[_-]?me|replace[_-]?me|placeholder|redacted|todo|tbd)$/i,
  /^(?:(?:[A-Z]+_)*(?:API_?KEY|(?:API|ACCESS)_TOKEN)|KEY|TOKEN|SECRET|PASSWORD|api[_-]key)$/,
];
const LONGEST_PLACEHOLDER = 120;

/** Whether a variable, header, flag or parameter of this name holds a credential. */
export function isCredentialKey(key: string): boolean {
  const words = wordsOf(key);
  while (words.length > 1 && QUALIFIER.test(words.at(-1) ?? '')) words.pop();
  const last = words.at(-1) ?? '';
  const before = words.at(-2) ?? '';
  if (SWITCH_WORDS.has(words[0] ?? '')) return false;
  if (last === 'key') return !PLAIN_KEY_KINDS.has(before);
  if (last === 'keys' || last === 'tokens') return /^(?:api|access|auth|secret)$/.test(before);
  // By itself, PWD is the shell's working folder.
  if (last === 'pwd') return key !== 'PWD';
  if (last === 'token' && /^(?:page|next|continuation|progress|pagination)$/.test(before)) return false;
  return CREDENTIAL_WORDS.has(last) || CREDENTIAL_ENDING.test(last);
}

/** Also where the telling word is not the last, as in TOKEN_GITHUB, if the value is as random as a key. */
export function namesCredential(key: string, value: string): boolean {
  if (isCredentialKey(key)) return true;
  const words = wordsOf(key);
  if (!looksRandom(value) || /^(?:ids?|arn|name|hash|address|path|file|dir|ur[il])$/.test(words.at(-1) ?? ''))
    return false;
  return words.some((_word, index) => isCredentialKey(words.slice(0, index + 1).join('_')));
}

/** Whether the value holds a credential whatever it is called: a known token format, or a URL with a password. */
function looksLikeCredential(value: string): boolean {
  if (isPlaceholder(value)) return false;
  if (CREDENTIAL_SHAPE.test(value) || /^bearer\s+[^\s$]{8,}$/i.test(value)) return true;
  const passwords = URL_PASSWORDS.flatMap((pattern) => [...value.matchAll(pattern)]);
  return passwords.some(({ groups }) => !/\$\{|^\$[A-Z_]+$/.test(groups?.value ?? ''));
}

export function isCredential(key: string, value: string): boolean {
  return looksLikeCredential(value) || (namesCredential(key, value) && !isPlainValue(value) && !isPlaceholder(value));
}

/** Stricter than "not a credential": also false for a random-looking value under a name that says nothing. */
export function isClearlyPlain(key: string, value: string): boolean {
  return !isCredential(key, value) && (isPlainValue(value) || !looksRandom(value));
}

/** A switch, a path or a reference: no credential, even under a name such as GOOGLE_APPLICATION_CREDENTIALS. */
export function isPlainValue(value: string): boolean {
  return PLAIN_VALUES.some((pattern) => pattern.test(value.trim()));
}

/** Whether it holds a long run that mixes letters and digits as words and versions do not. */
export function looksRandom(value: string): boolean {
  const runs = value.replace(/(?<=[\da-f]{4})-(?=[\da-f]{4})/gi, '').match(/[A-Za-z\d]{16,}/g) ?? [];
  return runs.some((run) => (run.match(/\d[A-Za-z]|[A-Za-z]\d/g)?.length ?? 0) >= 3);
}

/** Text that a README leaves for the reader to fill in, such as YOUR_KEY_HERE or <token>. */
export function isPlaceholder(value: string): boolean {
  if (value.length > LONGEST_PLACEHOLDER) return false;
  const bare = value.trim().replace(AUTH_SCHEME, '');
  return !looksRandom(bare) && PLACEHOLDERS.some((pattern) => pattern.test(bare));
}

function wordsOf(key: string): string[] {
  return (
    key
      .replace(/([a-z\d])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/v\d+|b(?:ase)?64|[a-z]+|\d+/g) ?? []
  );
}

function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(' '));
}
