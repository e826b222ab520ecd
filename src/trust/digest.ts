import { createHash, createHmac } from 'node:crypto';
import { canonicalJson } from '../contracts/json';

/** Short, and safe in a file name. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

export function keyedDigest(key: string, value: unknown): string {
  return createHmac('sha256', key).update(canonicalJson(value)).digest('hex');
}
