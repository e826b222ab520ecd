import * as z from 'zod';
import { parseHostPattern } from './hostPatterns';

export const CONFIG_VERSION = 3;
export const DAY_SECONDS = 86_400;

const text = z.string('must be text in double quotes').regex(/^[^\0]*$/, 'must not hold a NUL character');
const filledText = text.regex(/\S/, 'must not be empty');
const seconds = z
  .number('must be a number of seconds')
  .positive('must be more than 0 seconds')
  .max(DAY_SECONDS, `is in seconds, and must be at most ${DAY_SECONDS} (a day)`);
const envName = z.string().regex(/^[^=\s\0]+$/, 'is not a legal variable name: it must hold no "=" and no space');
const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a legal header name: use letters, digits and "-", with no space or colon');
const headerValue = text.regex(/^[^\r\n]*$/, 'must be on one line');
const PORT_RANGE = 'must be a port from 1 to 65535';

function listOf(item: z.ZodString): z.ZodArray<z.ZodString> {
  return z.array(item, 'must be a list, such as ["a", "b"]');
}

function mapOf(key: z.ZodString, value: z.ZodString): z.ZodRecord<z.ZodString, z.ZodString> {
  return z.record(key, value, 'must be an object, such as { "name": "value" }');
}

function oneOf<const T extends readonly string[]>(...values: T): z.ZodEnum<{ [K in T[number]]: K }> {
  return z.enum(values, `must be one of ${values.map((value) => `"${value}"`).join(', ')}`);
}

export function isLoopbackRedirect(uri: string): boolean {
  return /^http:\/\/(?:localhost|127\.0\.0\.1):[1-9]\d*(?:\/[\w./~-]*)?$/.test(uri) && URL.canParse(uri);
}

export const oauthSchema = z
  .object(
    {
      grantType: oneOf('device_code', 'client_credentials').describe(
        'Sign in without the browser: with a code entered on any device, or as a service with `clientId` and `clientSecret`.',
      ),
      clientId: filledText.describe('A client that you registered with the issuer. It skips dynamic registration.'),
      clientSecret: filledText.describe("That client's secret. Write it as `${secret:NAME}`."),
      clientMetadataUrl: filledText.describe('The HTTPS address of a client ID metadata document.'),
      scopes: listOf(filledText).readonly().describe('The scopes to ask for.'),
      callbackPort: z
        .int(PORT_RANGE)
        .min(1, PORT_RANGE)
        .max(65_535, PORT_RANGE)
        .describe('A fixed loopback port for the redirect, for issuers that match it exactly.'),
      redirectUri: text
        .refine(isLoopbackRedirect, 'must be a loopback address with a port, such as http://localhost:8080/callback')
        .describe(
          'The whole redirect address of a client that was registered with another one. It wins over `callbackPort`.',
        ),
    },
    'must be an object, such as { "clientId": "…" }',
  )
  .partial();

export const timeoutsSchema = z
  .object(
    {
      connectSeconds: seconds.describe('How long connecting may take. Default: 60 for a command, 30 for a URL.'),
      listSeconds: seconds.describe('How long listing the tools may take. Default: 15.'),
      callSeconds: seconds.describe('How long a call may go without an answer or progress. Default: 600.'),
    },
    'must be an object, such as { "callSeconds": 600 }',
  )
  .partial();

const hostPattern = filledText.refine(
  (pattern) => pattern.includes('${') || parseHostPattern(pattern),
  'must be a host, such as api.example.com, *.example.com or 127.0.0.1:5432, with no scheme or path',
);

export const sandboxSchema = z
  .strictObject(
    {
      read: listOf(filledText).describe("Files and folders that it can read, beyond the system's and its own program."),
      write: listOf(filledText).describe(
        'Those that it can read and write, beyond a private home and temporary folder.',
      ),
      network: listOf(hostPattern).describe(
        'Hosts that it can reach: `api.example.com`, `*.example.com` or `127.0.0.1:5432`. `*` is any but this machine.',
      ),
      secrets: z
        .record(
          envName,
          listOf(hostPattern.refine((pattern) => !/^\*(?::|$)/.test(pattern), 'must name its hosts: * would be all')),
          'must be an object, such as { "API_KEY": ["api.example.com"] }',
        )
        .describe('By variable: the process gets a stand-in, and only HTTPS requests to these hosts get the key.'),
    },
    'must be true, or an object with no other keys than "read", "write", "network" and "secrets"',
  )
  .partial();

const glob = filledText.regex(/^(?!!\s*$)/, 'must have a pattern after "!"');

const debugSchema = z.object(
  {
    type: oneOf('node', 'debugpy').describe('`node` for JavaScript and TypeScript, `debugpy` for Python.'),
    debugpyPath: filledText.optional().describe('The `debugpy` program, if the Python that runs the server lacks it.'),
  },
  'must be an object, such as { "type": "node" }',
);

export const devSchema = z
  .object(
    {
      watch: z
        .union([glob, z.array(glob, 'must be a glob or a list of them, such as ["src/**/*.ts", "!**/*.test.ts"]')])
        .describe('Restarts the server when these files change: globs from the workspace folder. `!` excludes.'),
      debug: debugSchema.describe("Lets the editor's debugger stop at breakpoints in a local server."),
    },
    'must be an object, such as { "watch": "src/**/*.ts" }',
  )
  .partial();

export const serverEntrySchema = z
  .object({
    enabled: z.boolean('must be true or false, without quotes').describe('Set to `false` to keep the server off.'),
    command: filledText.describe('The program to run: a name on PATH, or a path. No shell is involved.'),
    args: listOf(text).describe("The program's arguments, one for each item."),
    cwd: filledText.describe('The folder to run in. Default: the workspace folder.'),
    url: filledText.describe(
      'An HTTP(S) address, or a socket with the HTTP path after `#`: `unix:///run/server.sock#/mcp`, or on Windows `pipe:///pipe/name#/mcp`.',
    ),
    transport: oneOf('auto', 'streamable-http', 'sse').describe(
      '`auto`, the default, tries Streamable HTTP and falls back to SSE.',
    ),
    protocol: oneOf('legacy', 'auto', '2026-07-28').describe(
      'The MCP revision. `legacy`, the default, uses the `initialize` handshake; `auto` asks the server.',
    ),
    headers: mapOf(headerName, headerValue).describe('Sent with every request. Write credentials as `${secret:NAME}`.'),
    env: mapOf(envName, text).describe("The server's environment variables. Write credentials as `${secret:NAME}`."),
    envFile: filledText.describe('A `.env` file. The program gets its variables, and `${env:NAME}` can use them.'),
    oauth: oauthSchema.describe('Sign-in options. Most servers need none.'),
    caFile: filledText.describe('A PEM file of further certificate authorities to trust for this server.'),
    includeTools: listOf(text).describe('Offer only these tools. Tools that the server adds later stay off.'),
    excludeTools: listOf(text).describe('Never offer these tools. This wins over `includeTools`.'),
    timeouts: timeoutsSchema.describe('Deadlines, in seconds.'),
    start: oneOf('eager', 'on-demand').describe(
      'Start with the window, or at the first call. Default: the `patchbay.start` setting.',
    ),
    exposure: oneOf('direct', 'search').describe(
      'Offer each tool to the model, or keep them behind search. Default: the `patchbay.toolExposure` setting.',
    ),
    roots: z
      .boolean('must be true or false, without quotes')
      .describe("`false` keeps the workspace's folders from a server that would prefer them to its arguments."),
    share: z
      .boolean('must be true or false, without quotes')
      .describe('`true` gives all callers one instance, for a server that keeps no state. `false` gives each its own.'),
    sandbox: z
      .union([z.boolean(), sandboxSchema])
      .describe('Confines a local server to what is listed here. `true` lists nothing.'),
    dev: devSchema.describe('For a server that you are writing: restart it at each save, and debug it.'),
    secretPrompts: mapOf(z.string(), text).describe('What to say when asking for each `${secret:NAME}`.'),
  })
  .partial();

export const configFileSchema = z
  .object({
    version: z.literal([CONFIG_VERSION, 2, 1]).describe('The format of this file. Patchbay writes 3.'),
    include: listOf(filledText).describe(
      "Other clients' files, such as `.mcp.json`, from the workspace folder. They are read live, and never written.",
    ),
    mcpServers: z
      .record(z.string(), serverEntrySchema.describe('A server: a `command` to run, or a `url` to contact.'))
      .describe('The servers, by name.'),
  })
  .partial();
