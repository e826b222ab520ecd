import * as z from 'zod';
import type { ServerKey } from '../identity';
import { takes } from './protocol';

/** A server that has resources or prompts to browse. */
export interface Source {
  readonly key: ServerKey;
  readonly label: string;
  /** Browsing would start it. */
  readonly isIdle: boolean;
  readonly isConnected: boolean;
  readonly completes: boolean;
  /** How often it has announced a changed list. */
  readonly changes: number;
}

export interface Argument {
  readonly name: string;
  readonly description?: string;
  readonly required: boolean;
}

export interface Entry {
  /** A resource's URI, a template, or a prompt's name. */
  readonly id: string;
  readonly title: string;
  readonly description?: string;
  readonly arguments: readonly Argument[];
}

export interface Library {
  readonly prompts: readonly Entry[];
  readonly templates: readonly Entry[];
  readonly resources: readonly Entry[];
  /** Why a list is missing or cut. */
  readonly notices: readonly string[];
}

export type PreviewMessage = { readonly role: string } & ({ readonly text: string } | { readonly imageUrl: string });

const key = z.string();
const id = z.string();
const values = z.record(z.string(), z.string());

export const resourcesMessages = {
  'resources.sources': takes(z.object({})).streams<readonly Source[]>(),
  'resources.library': takes(z.object({ key })).returns<Library>(),
  'resources.open': takes(z.object({ key, id })).returns(),
  'resources.openTemplate': takes(z.object({ key, id, values })).returns(),
  'resources.previewPrompt': takes(z.object({ key, id, values })).returns<readonly PreviewMessage[]>(),
  'resources.complete': takes(
    z.object({ key, kind: z.enum(['prompt', 'template']), id, argument: z.string(), values }),
  ).returns<readonly string[]>(),
};
