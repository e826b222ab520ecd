import type { Fix } from '../../contracts/problem';
import { fixesFor } from '../../contracts/sandbox';
import type { ServerStatus } from '../../contracts/status';

/** A denial can be allowed only while it is listed, and then also when the server has no problem. */
export function offeredFixes({ problem, sandbox }: ServerStatus): Fix[] {
  return [...fixesFor(sandbox?.denials ?? []), ...(problem?.fixes ?? []).filter(({ action }) => action !== 'allow')];
}
