import type * as z from 'zod/mini';
import {
  configFileSchema,
  debugSchema,
  devSchema,
  oauthSchema,
  sandboxSchema,
  serverEntrySchema,
  timeoutsSchema,
} from '../contracts/configSchema';

type Help = readonly [schema: z.core.$ZodType, fields: Readonly<Record<string, string>>];

function help<Schema extends z.ZodMiniObject>(schema: Schema, fields: Record<keyof Schema['shape'], string>): Help {
  return [schema, fields];
}

export const SERVER_HELP = 'A server: a `command` to run, or a `url` to contact.';

/** What completion and hover say of each field. Only the build reads it. */
export const FIELD_HELP = new Map([
  help(configFileSchema, {
    version: 'The format of this file. Patchbay writes 3.',
    include:
      "Other clients' files, such as `.mcp.json`, from the workspace folder. They are read live, and never written.",
    mcpServers: 'The servers, by name.',
  }),
  help(serverEntrySchema, {
    enabled: 'Set to `false` to keep the server off.',
    command: 'The program to run: a name on PATH, or a path. No shell is involved.',
    args: "The program's arguments, one for each item.",
    cwd: 'The folder to run in. Default: the workspace folder.',
    url: 'An HTTP(S) address, or a socket with the HTTP path after `#`: `unix:///run/server.sock#/mcp`, or on Windows `pipe:///pipe/name#/mcp`.',
    transport: '`auto`, the default, tries Streamable HTTP and falls back to SSE.',
    protocol: 'The MCP revision. `legacy`, the default, uses the `initialize` handshake; `auto` asks the server.',
    headers: 'Sent with every request. Write credentials as `${secret:NAME}`.',
    env: "The server's environment variables. Write credentials as `${secret:NAME}`.",
    envFile: 'A `.env` file. The program gets its variables, and `${env:NAME}` can use them.',
    oauth: 'Sign-in options. Most servers need none.',
    caFile: 'A PEM file of further certificate authorities to trust for this server.',
    includeTools: 'Offer only these tools. Tools that the server adds later stay off.',
    excludeTools: 'Never offer these tools. This wins over `includeTools`.',
    timeouts: 'Deadlines, in seconds.',
    start: 'Start with the window, or at the first call. Default: the `patchbay.start` setting.',
    exposure: 'Offer each tool to the model, or keep them behind search. Default: the `patchbay.toolExposure` setting.',
    roots: "`false` keeps the workspace's folders from a server that would prefer them to its arguments.",
    share: '`true` gives all callers one instance, for a server that keeps no state. `false` gives each its own.',
    sandbox: 'Confines a local server to what is listed here. `true` lists nothing.',
    dev: 'For a server that you are writing: restart it at each save, and debug it.',
    secretPrompts: 'What to say when asking for each `${secret:NAME}`.',
  }),
  help(oauthSchema, {
    grantType:
      'Sign in without the browser: with a code entered on any device, or as a service with `clientId` and `clientSecret`.',
    clientId: 'A client that you registered with the issuer. It skips dynamic registration.',
    clientSecret: "That client's secret. Write it as `${secret:NAME}`.",
    clientMetadataUrl: 'The HTTPS address of a client ID metadata document.',
    scopes: 'The scopes to ask for.',
    callbackPort: 'A fixed loopback port for the redirect, for issuers that match it exactly.',
    redirectUri:
      'The whole redirect address of a client that was registered with another one. It wins over `callbackPort`.',
  }),
  help(timeoutsSchema, {
    connectSeconds: 'How long connecting may take. Default: 60 for a command, 30 for a URL.',
    listSeconds: 'How long listing the tools may take. Default: 15.',
    callSeconds: 'How long a call may go without an answer or progress. Default: 600.',
  }),
  help(sandboxSchema, {
    read: "Files and folders that it can read, beyond the system's and its own program.",
    write: 'Those that it can read and write, beyond a private home and temporary folder.',
    network:
      'Hosts that it can reach: `api.example.com`, `*.example.com` or `127.0.0.1:5432`. `*` is any but this machine.',
    secrets: 'By variable: the process gets a stand-in, and only HTTPS requests to these hosts get the key.',
  }),
  help(devSchema, {
    watch: 'Restarts the server when these files change: globs from the workspace folder. `!` excludes.',
    debug: "Lets the editor's debugger stop at breakpoints in a local server.",
  }),
  help(debugSchema, {
    type: '`node` for JavaScript and TypeScript, `debugpy` for Python.',
    debugpyPath: 'The `debugpy` program, if the Python that runs the server lacks it.',
  }),
]);
