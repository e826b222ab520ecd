import type { TraceKind, TraceRow } from '../../src/contracts/trace';
import { durationInWords } from '../tools/format';

const NOUNS: Record<TraceKind, string> = {
  request: 'request',
  response: 'answer',
  notification: 'notification',
  http: 'HTTP',
  'sign-in': 'sign-in step',
  event: 'event',
};

export function timeOf({ at }: TraceRow): string {
  const date = new Date(at);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

export function sizeOf({ bytes }: TraceRow): string {
  if (bytes === undefined) return '';
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function durationOf({ durationMs }: TraceRow): string {
  return durationMs === undefined ? '' : durationInWords(durationMs < 10 ? durationMs : Math.round(durationMs));
}

export function statusOf({ status }: TraceRow): string {
  return status === undefined ? '' : `HTTP ${status}`;
}

/** "Received answer". */
export function kindOf({ direction, kind }: TraceRow): string {
  return direction ? `${direction === 'sent' ? 'Sent' : 'Received'} ${NOUNS[kind]}` : 'Event';
}

export function listed(...facts: (string | false | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}
