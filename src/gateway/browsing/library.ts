import type { ContentBlock } from '@modelcontextprotocol/server';
import type { ServerKey } from '../../contracts/identity';
import type { ListItems, ListKind } from '../../contracts/lists';
import type { Argument, Entry, Library, PreviewMessage } from '../../contracts/messages/resources';
import { messageOf, problemOf } from '../../contracts/problem';
import { clip } from '../../contracts/text';
import { boundCompletion, boundPrompt } from '../bounds';
import { listAll } from '../lists';
import type { Caller, Workspace } from '../../workspace/types';
import { partOf } from '../../tools/contentBlocks';
import { argumentsOf } from './uriTemplate';

const TITLE_CHARACTERS = 200;
const DESCRIPTION_CHARACTERS = 1_000;

type Values = Readonly<Record<string, string>>;

/** One server's prompts, templates and resources, as the user browses them. */
export class ServerLibrary {
  private readonly caller: Caller;

  constructor(
    private readonly workspace: Workspace,
    private readonly key: ServerKey,
    signal?: AbortSignal,
  ) {
    this.caller = { name: 'User', signal };
  }

  /** A list that fails leaves the others usable. */
  async list(): Promise<Library> {
    const notices = new Set<string>();
    const capabilities = this.workspace.server(this.key)?.offer?.capabilities ?? {};
    const list = async <K extends ListKind>(kind: K, capability: object | undefined): Promise<ListItems[K][]> => {
      if (!capability) return [];
      try {
        const { items, notice } = await listAll(this.workspace.features, this.key, kind, this.caller);
        if (notice) notices.add(notice);
        return items;
      } catch (error) {
        if (problemOf(error).kind === 'cancelled') throw error;
        notices.add(messageOf(error));
        return [];
      }
    };
    const [prompts, templates, resources] = await Promise.all([
      list('prompts', capabilities.prompts),
      list('resourceTemplates', capabilities.resources),
      list('resources', capabilities.resources),
    ]);
    return {
      prompts: distinct(
        prompts.map((prompt) => entryOf(prompt.name, prompt, (prompt.arguments ?? []).map(argumentOf))),
      ),
      templates: distinct(templates.map((item) => entryOf(item.uriTemplate, item, argumentsOf(item.uriTemplate)))),
      resources: distinct(resources.map((resource) => entryOf(resource.uri, resource, []))),
      notices: [...notices],
    };
  }

  async complete(kind: 'prompt' | 'template', id: string, name: string, values: Values): Promise<string[]> {
    const { [name]: value = '', ...others } = values;
    const params = {
      ref: kind === 'prompt' ? { type: 'ref/prompt', name: id } : { type: 'ref/resource', uri: id },
      argument: { name, value },
      context: { arguments: filledIn(others) },
    };
    const result = await this.workspace.features.request(this.key, 'completion/complete', params, this.caller);
    return [...new Set(boundCompletion(result).completion.values)];
  }

  /** What chat would get, limits and all. */
  async previewPrompt(name: string, values: Values): Promise<PreviewMessage[]> {
    const params = { name, arguments: filledIn(values) };
    const result = await this.workspace.features.request(this.key, 'prompts/get', params, this.caller);
    return boundPrompt(result).messages.map(({ role, content }) => ({ role, ...previewOf(content) }));
  }
}

function filledIn(values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ''));
}

function distinct(entries: readonly Entry[]): Entry[] {
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()];
}

function entryOf(id: string, item: { name: string; title?: string; description?: string }, args: Argument[]): Entry {
  return {
    id,
    title: clip(item.title || item.name || id, TITLE_CHARACTERS),
    description: item.description && clip(item.description, DESCRIPTION_CHARACTERS),
    arguments: args,
  };
}

function argumentOf({
  name,
  description,
  required,
}: {
  name: string;
  description?: string;
  required?: boolean;
}): Argument {
  return { name, description: description && clip(description, DESCRIPTION_CHARACTERS), required: required === true };
}

function previewOf(content: ContentBlock): { text: string } | { imageUrl: string } {
  const part = partOf(content);
  return part.kind === 'image' ? { imageUrl: `data:${part.mimeType};base64,${part.data}` } : { text: part.text };
}
