// Every window with a server waits for this file, and zod's small form is the quicker to load. Each field's help is in
// config/fieldHelp.ts.
import * as z from 'zod/mini';
import { parseHostPattern } from './hostPatterns';

export const CONFIG_VERSION = 3;
export const DAY_SECONDS = 86_400;

type Text = z.ZodMiniString<string>;

const text = z.string('must be text in double quotes').check(z.regex(/^[^\0]*$/, 'must not hold a NUL character'));
const filledText = text.check(z.regex(/\S/, 'must not be empty'));
const flag = z.boolean('must be true or false, without quotes');
const seconds = z
  .number('must be a number of seconds')
  .check(
    z.positive('must be more than 0 seconds'),
    z.maximum(DAY_SECONDS, `is in seconds, and must be at most ${DAY_SECONDS} (a day)`),
  );
const envName = z
  .string()
  .check(z.regex(/^[^=\s\0]+$/, 'is not a legal variable name: it must hold no "=" and no space'));
const headerName = z
  .string()
  .check(
    z.regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a legal header name: use letters, digits and "-", with no space or colon'),
  );
const headerValue = text.check(z.regex(/^[^\r\n]*$/, 'must be on one line'));
const PORT_RANGE = 'must be a port from 1 to 65535';

function listOf(item: Text): z.ZodMiniArray<Text> {
  return z.array(item, 'must be a list, such as ["a", "b"]');
}

function mapOf(key: Text, value: Text): z.ZodMiniRecord<Text, Text> {
  return z.record(key, value, 'must be an object, such as { "name": "value" }');
}

function oneOf<const T extends readonly string[]>(...values: T): z.ZodMiniEnum<{ [K in T[number]]: K }> {
  return z.enum(values, `must be one of ${values.map((value) => `"${value}"`).join(', ')}`);
}

export function isLoopbackRedirect(uri: string): boolean {
  return /^http:\/\/(?:localhost|127\.0\.0\.1):[1-9]\d*(?:\/[\w./~-]*)?$/.test(uri) && URL.canParse(uri);
}

export const oauthSchema = z.partial(
  z.object(
    {
      grantType: oneOf('device_code', 'client_credentials'),
      clientId: filledText,
      clientSecret: filledText,
      clientMetadataUrl: filledText,
      scopes: z.readonly(listOf(filledText)),
      callbackPort: z.int(PORT_RANGE).check(z.minimum(1, PORT_RANGE), z.maximum(65_535, PORT_RANGE)),
      redirectUri: text.check(
        z.refine(isLoopbackRedirect, 'must be a loopback address with a port, such as http://localhost:8080/callback'),
      ),
    },
    'must be an object, such as { "clientId": "…" }',
  ),
);

export const timeoutsSchema = z.partial(
  z.object(
    { connectSeconds: seconds, listSeconds: seconds, callSeconds: seconds },
    'must be an object, such as { "callSeconds": 600 }',
  ),
);

const hostPattern = filledText.check(
  z.refine(
    (pattern) => pattern.includes('${') || parseHostPattern(pattern),
    'must be a host, such as api.example.com, *.example.com or 127.0.0.1:5432, with no scheme or path',
  ),
);
const namedHost = hostPattern.check(
  z.refine((pattern) => !/^\*(?::|$)/.test(pattern), 'must name its hosts: * would be all'),
);

export const sandboxSchema = z.partial(
  z.strictObject(
    {
      read: listOf(filledText),
      write: listOf(filledText),
      network: listOf(hostPattern),
      secrets: z.record(envName, listOf(namedHost), 'must be an object, such as { "API_KEY": ["api.example.com"] }'),
    },
    'must be true, or an object with no other keys than "read", "write", "network" and "secrets"',
  ),
);

const glob = filledText.check(z.regex(/^(?!!\s*$)/, 'must have a pattern after "!"'));

export const debugSchema = z.object(
  { type: oneOf('node', 'debugpy'), debugpyPath: z.optional(filledText) },
  'must be an object, such as { "type": "node" }',
);

export const devSchema = z.partial(
  z.object(
    {
      watch: z.union([
        glob,
        z.array(glob, 'must be a glob or a list of them, such as ["src/**/*.ts", "!**/*.test.ts"]'),
      ]),
      debug: debugSchema,
    },
    'must be an object, such as { "watch": "src/**/*.ts" }',
  ),
);

export const serverEntrySchema = z.partial(
  z.object({
    enabled: flag,
    command: filledText,
    args: listOf(text),
    cwd: filledText,
    url: filledText,
    transport: oneOf('auto', 'streamable-http', 'sse'),
    protocol: oneOf('legacy', 'auto', '2026-07-28'),
    headers: mapOf(headerName, headerValue),
    env: mapOf(envName, text),
    envFile: filledText,
    oauth: oauthSchema,
    caFile: filledText,
    includeTools: listOf(text),
    excludeTools: listOf(text),
    timeouts: timeoutsSchema,
    start: oneOf('eager', 'on-demand'),
    exposure: oneOf('direct', 'search'),
    roots: flag,
    share: flag,
    sandbox: z.union([z.boolean(), sandboxSchema]),
    dev: devSchema,
    secretPrompts: mapOf(z.string(), text),
  }),
);

export const configFileSchema = z.partial(
  z.object({
    version: z.literal([CONFIG_VERSION, 2, 1]),
    include: listOf(filledText),
    mcpServers: z.record(z.string(), serverEntrySchema),
  }),
);
