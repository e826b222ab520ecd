import { isRecord } from '../../contracts/json';
import { clip } from '../../contracts/text';
import type { TraceKind, TraceRow } from '../../contracts/trace';
import { detached } from './excerpt';

const TITLE_CHARACTERS = 120;
const ID_CHARACTERS = 40;
const UNTITLED: Record<TraceKind, string> = {
  request: 'Request',
  response: 'Answer',
  notification: 'Notification',
  http: 'HTTP',
  'sign-in': 'Sign-in',
  event: 'No answer',
};

/**
 * What a row says of its masked body. Where that was shortened, it may end in half of a credential, so only what is
 * `within` the shown text is taken.
 */
export function namesOf(
  kind: TraceKind,
  body: unknown,
  title: string | undefined,
  within: string | undefined,
): Pick<TraceRow, 'title' | 'rpcId'> {
  const { id, method, params } = isRecord(body) ? body : {};
  const { name, uri, taskId, level } = isRecord(params) ? params : {};
  const isShown = (value: unknown): boolean =>
    (typeof value === 'string' || typeof value === 'number') && (within?.includes(JSON.stringify(value)) ?? true);
  const words = kind === 'response' ? [] : [method, name ?? uri ?? taskId ?? level].filter(isShown);
  return {
    title: detached(clip(title ?? (words.join(' ') || UNTITLED[kind]), TITLE_CHARACTERS)),
    rpcId: isShown(id) ? detached(clip(JSON.stringify(id), ID_CHARACTERS)) : undefined,
  };
}
