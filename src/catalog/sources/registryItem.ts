import * as z from 'zod';
import { asList, field, textField } from '../../config/import/fields';
import { readServerJson, type RegistryOption } from '../../config/import/registry';
import { isOnByDefault, type RegistryInput } from '../../config/import/registryInputs';
import { escapeTemplate } from '../../config/template';
import type { Listing, ServerTemplate, SetupField } from '../../contracts/catalog';
import { clip } from '../../contracts/text';
import { plainNpxPin } from '../packages/pin';
import { placeholderOf, placeholdersIn } from '../template';
import { judgeEntry } from './entries';

export interface RegistryItem {
  /** One for each package and each remote that can be installed. */
  readonly listings: readonly Listing[];
  /** Why there is none. */
  readonly leftOut?: string;
}

const OFFICIAL = 'io.modelcontextprotocol.registry/official';
const MAX_OPTIONS = 10;
const OPTION_NAMES = { npm: 'npm', pypi: 'PyPI', oci: 'container', nuget: 'NuGet', remote: 'hosted' };
const httpUrl = z.url({ protocol: /^https?$/ }).max(2000);

/** Reads one element of a page's `servers`. Deleted and superseded versions give nothing. */
export function readRegistryItem(item: unknown, host: string): RegistryItem {
  const official = field(field(item, '_meta'), OFFICIAL);
  const status = textField(official, 'status');
  if (status === 'deleted' || field(official, 'isLatest') === false) return { listings: [] };

  const json = field(item, 'server') ?? item;
  const server = readServerJson(json, { checksHashes: true });
  const name = clip(textField(json, 'name') ?? 'An entry without a name', 200);
  if (!server) return { listings: [], leftOut: `${name}: it lists neither a package nor a URL.` };

  const title = clip(textField(json, 'title') ?? server.id, 100);
  const about = {
    id: server.id
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[_.-]+/, '')
      .slice(0, 64),
    description: clip(textField(json, 'description') ?? 'No description.', 1000),
    category: 'Registry',
    // The namespace is what the registry has verified; the title is the publisher's own claim.
    maker: name.split('/')[0],
    homepage: httpUrl.safeParse(field(json, 'websiteUrl')).data,
    deprecated:
      status === 'deprecated' ? clip(textField(official, 'statusMessage') ?? 'No reason given.', 500) : undefined,
    provenance: { repository: httpUrl.safeParse(field(field(json, 'repository'), 'url')).data },
  };
  const listings: Listing[] = [];
  const problems = [...server.problems];
  for (const [index, option] of server.options.slice(0, MAX_OPTIONS).entries()) {
    const suffix = server.options.length > 1 ? ` (${OPTION_NAMES[option.kind]})` : '';
    const entry = judgeEntry({ ...about, name: title + suffix, ...templateOf(option) });
    if (typeof entry === 'string') problems.push(`${entry}.`);
    else if (option.kind === 'nuget' && !/^\d[\w.+-]*$/.test(option.version ?? '')) problems.push('it has no version.');
    else {
      const registryHash = plainNpxPin(entry.server) && hashOf(json, option);
      listings.push({
        ref: `registry/${name}/${index}`,
        source: { kind: 'registry', name: host },
        entry,
        registryHash,
      });
    }
  }
  return listings.length > 0 ? { listings } : { listings, leftOut: clip(`${name}: ${problems.join(' ')}`, 600) };
}

function templateOf(option: RegistryOption): { server: ServerTemplate; setup: SetupField[] } {
  const fields = new Map(option.inputs.slice(0, 100).map((input) => [input.name, fieldOf(input)]));
  const server = option.template(({ name }) => {
    const each = fields.get(name);
    return each && placeholderOf(each);
  });
  const used = placeholdersIn(server);
  return { server, setup: [...fields.values()].filter((each) => used.includes(placeholderOf(each))) };
}

function fieldOf(input: RegistryInput): SetupField {
  const { name, description, placeholder, isSecret, isRequired, format } = input;
  const about = { name, label: name, description: description && clip(description, 1000) };
  if (input.isFlag)
    return { ...about, kind: 'flag', required: false, ...(isOnByDefault(input) && { default: 'true' }) };
  const asked = { ...about, required: isRequired, placeholder: placeholder && clip(placeholder, 200) };
  if (isSecret) return { ...asked, kind: 'secret' };
  const choices = input.choices?.map(escapeTemplate) ?? (format === 'boolean' ? ['true', 'false'] : undefined);
  return {
    ...asked,
    kind: choices ? 'choice' : format === 'number' ? 'number' : format === 'filepath' ? 'file' : 'text',
    default: input.default && escapeTemplate(input.default),
    choices,
    ...(input.isRepeated && { repeated: true }),
  };
}

function hashOf(json: unknown, { identifier, version }: RegistryOption): string | undefined {
  const listed = asList(field(json, 'packages')).find(
    (each) => field(each, 'identifier') === identifier && field(each, 'version') === version,
  );
  const hex = textField(listed, 'fileSha256');
  return hex && `sha256-${Buffer.from(hex, 'hex').toString('base64')}`;
}
