import { z } from 'zod';
import { asList, field, textField } from '../../config/import/fields';
import { readServerJson, type RegistryInput, type RegistryOption } from '../../config/import/registry';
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
  const server = readServerJson(json);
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
  const render = (isAsked: (field: SetupField) => boolean, leftOut?: SetupField): ServerTemplate =>
    option.entry(({ name }) => {
      const each = fields.get(name);
      if (!each || each === leftOut) return undefined;
      return isAsked(each) ? placeholderOf(each) : (each.default ?? (each.required ? 'true' : undefined));
    }) as ServerTemplate;

  // A switch leaves no placeholder behind, so its default decides whether its flag is there.
  const placeholders = placeholdersIn(render(() => true));
  const setup = [...fields.values()].filter((each) => placeholders.includes(placeholderOf(each)));
  const isAsked = (each: SetupField): boolean => setup.includes(each);
  const server = render(isAsked);
  if (!server.args) return { server, setup };

  const flat = server.args.flat();
  const flagged = setup.filter((each) => flat.length - (render(isAsked, each).args?.length ?? 0) >= 2);
  const followsItsFlag = (index: number): boolean =>
    Boolean(flat[index - 1]?.startsWith('-')) && flagged.some((each) => flat[index]?.includes(placeholderOf(each)));
  const args = flat.flatMap<string | string[]>((argument, index) => {
    if (followsItsFlag(index)) return [];
    return [followsItsFlag(index + 1) ? flat.slice(index, index + 2) : argument];
  });
  return { server: { ...server, args }, setup };
}

function fieldOf({ name, description, isSecret, isRequired, format, ...input }: RegistryInput): SetupField {
  const choices = input.choices?.map(escapeTemplate) ?? (format === 'boolean' ? ['true', 'false'] : undefined);
  const plainKind = format === 'number' ? 'number' : format === 'filepath' ? 'file' : 'text';
  return {
    name,
    label: name,
    kind: isSecret ? 'secret' : choices ? 'choice' : plainKind,
    required: isRequired,
    description: description && clip(description, 1000),
    ...(!isSecret && { default: input.default && escapeTemplate(input.default), choices }),
  };
}

function hashOf(json: unknown, { identifier, version }: RegistryOption): string | undefined {
  const listed = asList(field(json, 'packages')).find(
    (each) => field(each, 'identifier') === identifier && field(each, 'version') === version,
  );
  const hex = textField(listed, 'fileSha256');
  return hex && `sha256-${Buffer.from(hex, 'hex').toString('base64')}`;
}
