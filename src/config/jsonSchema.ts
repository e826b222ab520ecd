import * as z from 'zod/mini';
import { configFileSchema, serverEntrySchema } from '../contracts/configSchema';
import { FIELD_HELP, SERVER_HELP } from './fieldHelp';

type Schema = z.core.JSONSchema.BaseSchema;

/** In a snippet, `$1` is a tab stop. */
const SERVER_SNIPPETS = [
  { label: 'Local server', body: { command: '${1:npx}', args: ['-y', '${2:package@version}'] } },
  { label: 'Remote server', body: { url: '${1:https://}', protocol: 'auto' } },
  { label: 'Server on a socket', body: { url: 'unix://${1:/run/server.sock}#${2:/mcp}', protocol: 'auto' } },
];

/** The schema that gives `mcp.json` completion, hover and validation. Unknown keys pass: the diagnostics explain them. */
export function configJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(configFileSchema, {
    target: 'draft-7',
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      const { properties = {} } = jsonSchema;
      for (const [name, help] of Object.entries(FIELD_HELP.get(zodSchema) ?? {})) {
        properties[name] = { ...(properties[name] as Schema), ...described(help) };
      }
      if (zodSchema === serverEntrySchema) {
        Object.assign(jsonSchema, described(SERVER_HELP), { defaultSnippets: SERVER_SNIPPETS });
      }
    },
  });
  const servers = schema.properties?.mcpServers as Schema;
  for (const field of Object.values((servers.additionalProperties as Schema).properties ?? {}))
    allowNull(field as Schema);
  return { ...schema, title: 'Patchbay MCP servers', allowComments: true, allowTrailingCommas: true };
}

function described(help: string): Schema {
  return { description: help, markdownDescription: help };
}

/** Over a weaker file's entry, `null` takes a field away, or one variable or header. */
function allowNull(schema: Schema): void {
  if (schema.anyOf) return void schema.anyOf.push({ type: 'null' });
  Object.assign(schema, { type: [schema.type, 'null'] }, schema.enum && { enum: [...schema.enum, null] });
  schema.allOf?.forEach(allowNull);
  if (typeof schema.additionalProperties === 'object') allowNull(schema.additionalProperties);
}
