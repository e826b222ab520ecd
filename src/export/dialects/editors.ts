import { CLIENTS } from '../../agentSetup/clients';
import { valueAt } from '../../agentSetup/configFile';
import { jsonSyntax } from '../../agentSetup/jsonSyntax';
import type { Dialect, Variables } from '../dialect';
import { httpUrlOf, LAUNCH_KEYS, launchOf, typeOf, unlessEmpty } from './common';
import { writeDev } from './editorDev';
import { SANDBOX_LISTS, writeSandbox } from './editorSandbox';

/** Both leave a `${NAME}` that they do not know as it is. */
const VARIABLES: Variables = { style: 'editor', lookalike: /\$\{(?![A-Z\d_]+\})/ };

export const VS_CODE: Dialect = {
  name: 'VS Code',
  syntax: jsonSyntax('servers'),
  projectConfig: '.vscode/mcp.json',
  keys: ['type', ...LAUNCH_KEYS, 'cwd', 'envFile', 'url', 'headers', 'oauth', 'sandboxEnabled', 'dev'],
  variables: { ...VARIABLES, hasInputs: true },
  startsIn: 'project',
  lists: [{ path: ['inputs'], idOf: (input) => valueAt(input, ['id']) }, ...SANDBOX_LISTS],
  write: (server) => ({
    type: typeOf(server),
    ...launchOf(server),
    cwd: server.spelt('cwd'),
    envFile: server.isRemote ? undefined : server.spelt('envFile'),
    url: server.spelt('url'),
    headers: server.spelt('headers'),
    oauth: unlessEmpty({ clientId: server.spelt('oauth.clientId') }),
    sandboxEnabled: writeSandbox(server),
    dev: writeDev(server),
  }),
};

export const CURSOR: Dialect = {
  ...CLIENTS.cursor,
  keys: ['type', ...LAUNCH_KEYS, 'envFile', 'url', 'headers', 'auth'],
  variables: VARIABLES,
  startsIn: 'unknown',
  write(server) {
    // It finds out a remote server's transport by itself.
    if (typeOf(server) === 'stdio') return { type: 'stdio', ...launchOf(server), envFile: server.spelt('envFile') };
    const id = server.spelt('oauth.clientId');
    const auth = id && {
      CLIENT_ID: id,
      CLIENT_SECRET: server.spelt('oauth.clientSecret'),
      scopes: server.spelt('oauth.scopes'),
    };
    return { url: httpUrlOf(server), headers: server.spelt('headers'), auth };
  },
};
