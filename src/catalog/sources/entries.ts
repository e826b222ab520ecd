import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { mayBeHttpUrl } from '../../config/url';
import { yieldIfDue } from '../../contracts/async';
import { catalogEntrySchema, type CatalogEntry } from '../../contracts/catalog';
import { isRecord } from '../../contracts/json';
import { clip } from '../../contracts/text';
import { packageOf, plainNpxPin } from '../packages/pin';
import { placeholderOf, placeholdersIn } from '../template';

export interface JudgedEntries {
  readonly entries: readonly CatalogEntry[];
  /** One line for each entry that was left out. */
  readonly problems: readonly string[];
}

export async function judgeEntries(candidates: readonly unknown[]): Promise<JudgedEntries> {
  const entries = new Map<string, CatalogEntry>();
  const problems: string[] = [];
  for (const [index, candidate] of candidates.entries()) {
    const entry = judgeEntry(candidate);
    if (typeof entry !== 'string' && !entries.has(entry.id)) entries.set(entry.id, entry);
    else {
      const name = isRecord(candidate) && typeof candidate.id === 'string' ? `"${clip(candidate.id, 64)}"` : index + 1;
      problems.push(`Entry ${name} was left out: ${typeof entry === 'string' ? entry : 'its id is used twice'}.`);
    }
    await yieldIfDue();
  }
  return { entries: [...entries.values()], problems };
}

/** The entry, or what is wrong with it. */
export function judgeEntry(candidate: unknown): CatalogEntry | string {
  const { data, error } = catalogEntrySchema.safeParse(candidate);
  return error ? firstIssue(error) : (faultOf(data) ?? data);
}

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return clip([toDotPath(issue?.path ?? []), issue?.message].filter(Boolean).join(': '), 200);
}

function faultOf({ server, setup = [], provenance, sandbox, unconfined }: CatalogEntry): string | undefined {
  const { command, url } = server;
  if ((command === undefined) === (url === undefined)) return 'it needs either a command or a URL';
  if (url !== undefined && !mayBeHttpUrl(url)) return 'its URL is not an http:// or https:// address';
  if (packageOf(server)?.isPinned === false) return 'its package is not pinned to an exact version';
  if (provenance?.integrity && !plainNpxPin(server)) {
    return 'a hash can be checked only for `npx -y name@version`';
  }
  if (new Set(setup.map(({ name }) => name)).size < setup.length) return 'two setup fields share a name';
  const [used, declared] = [placeholdersIn(server), setup.map(placeholderOf)];
  const undeclared = used.find((placeholder) => !declared.includes(placeholder));
  if (undeclared) return `no setup field describes ${clip(undeclared, 100)}`;
  const unused = declared.find((placeholder) => !used.includes(placeholder));
  if (unused) return `its server does not use ${unused}`;
  if (sandbox && (url !== undefined || unconfined)) return 'a remote or unconfined server takes no "sandbox"';
  const { read = [], write = [], network = [], secrets = {} } = sandbox ?? {};
  const stray = placeholdersIn({ args: [read, write, network, ...Object.values(secrets)] }).find(
    (placeholder) => !declared.includes(placeholder) || placeholder.startsWith('${secret:'),
  );
  if (stray) return `its "sandbox" cannot refer to ${clip(stray, 100)}`;
  if (Object.keys(secrets).some((name) => !Object.hasOwn(server.env ?? {}, name))) {
    return 'its "sandbox" has a secret that is no variable of "env"';
  }
  const essential = placeholdersIn({ url });
  if (placeholdersIn({ command }).length > 0) return 'its command must be spelt out';
  if (setup.some((field) => !field.required && essential.includes(placeholderOf(field)))) {
    return 'its URL depends on an optional field';
  }
  const outsideArguments = placeholdersIn({ ...server, args: [] });
  const listed = setup.filter(({ kind, repeated }) => kind === 'flag' || repeated);
  if (listed.some((field) => field.kind === 'secret' || outsideArguments.includes(placeholderOf(field)))) {
    return 'a flag or a repeated field belongs in "args", and is no secret';
  }
  if (setup.some(({ kind, required }) => kind === 'flag' && required)) return 'a flag cannot be required';
  return setup.some(({ kind, choices }) => kind === 'choice' && !choices) ? 'a choice has no choices' : undefined;
}
