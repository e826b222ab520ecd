import * as z from 'zod';
import type { CatalogPage, RegistryPage } from '../catalog';
import type { ServerKey } from '../identity';
import { takes } from './protocol';

const ref = z.string();
const key = z.string();
const jobId = z.string();
const scopeId = z.string().optional();

export const catalogMessages = {
  'catalog.page': takes(z.object({ query: z.string(), category: z.string(), limit: z.int().min(1), scopeId })).streams<
    CatalogPage & { readonly registry?: RegistryPage }
  >(),
  /** The newer version of each server that has one. */
  'catalog.updates': takes(z.object({})).streams<Readonly<Record<ServerKey, string>>>(),
  /** The listing whose policy this server is offered, if any. */
  'catalog.sandboxOffer': takes(z.object({ key })).streams<{ readonly offer?: { ref: string; name: string } }>(),

  /** These four answer when the job ends. Cancelling the request leaves the job running. */
  'catalog.install': takes(z.object({ ref, scopeId, another: z.boolean().optional() })).returns(),
  'catalog.setUp': takes(z.object({ ref, key })).returns(),
  'catalog.update': takes(z.object({ ref, key })).returns(),
  'catalog.sandbox': takes(z.object({ ref, key })).returns(),
  /** No answer approves anything: that takes `servers.approve`. */
  'catalog.answer': takes(
    z.object({
      jobId,
      stage: z.enum(['review', 'setup', 'approval']),
      proceed: z.boolean(),
      values: z.record(z.string(), z.string().max(100_000).nullable()).optional(),
    }),
  ).returns(),
  'catalog.cancel': takes(z.object({ jobId })).returns(),
  'catalog.pickPath': takes(z.object({ kind: z.enum(['folder', 'file']) })).returns<string | undefined>(),

  'catalog.refresh': takes(z.object({})).returns(),
  'catalog.searchRegistry': takes(z.object({ query: z.string().max(200) })).returns(),
  'catalog.moreFromRegistry': takes(z.object({})).returns(),
  'catalog.lookUp': takes(z.object({ ref })).returns(),
  'catalog.openHomepage': takes(z.object({ ref })).returns(),
};
