import { isRecord } from '../contracts/json';
import { clip, count } from '../contracts/text';

/** What a content block amounts to, whatever a server put in it. */
export type Part =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'image'; readonly data: string; readonly mimeType: string }
  | { readonly kind: 'summary'; readonly text: string };

/** The formats that model providers take. */
const IMAGE_TYPES = new Set(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);
const DATA_URL_PREFIX = /^data:[\w.+/-]{1,100};base64,/;
const DETAIL_CHARACTERS = 300;

export function partOf(block: unknown): Part {
  if (typeof block === 'string') return { kind: 'text', text: block };
  if (!isRecord(block)) return summary('Malformed content, left out');
  if (block.type === 'text' && typeof block.text === 'string') return { kind: 'text', text: block.text };
  switch (block.type) {
    case 'image':
      return imageOf(block);
    case 'audio':
      return summary('Audio, left out', block.mimeType, sizeOf(block.data));
    case 'resource_link':
      return summary('Link to a resource', block.uri, block.title ?? block.name, block.mimeType, block.description);
    case 'resource':
      return resourceOf(isRecord(block.resource) ? block.resource : {});
    default:
      return summary('Unknown or malformed content, left out', block.type);
  }
}

/** The base64 that a block carries, as the server wrote it. */
export function payloadOf(block: unknown): unknown {
  if (!isRecord(block)) return undefined;
  return isRecord(block.resource) ? block.resource.blob : block.data;
}

export function withoutDataUrl(text: string): string {
  return text.replace(DATA_URL_PREFIX, '');
}

export function summary(what: string, ...details: unknown[]): Part {
  const shown = details
    .filter((detail): detail is string => typeof detail === 'string' && detail !== '')
    .map((detail) => clip(detail, DETAIL_CHARACTERS).replace(/\s+/g, ' '));
  return { kind: 'summary', text: `[${what}${shown.length > 0 ? `: ${shown.join(', ')}` : ''}]` };
}

export function sizeOf(base64: unknown): string | undefined {
  return typeof base64 === 'string' ? count(Buffer.byteLength(base64, 'base64'), 'byte') : undefined;
}

function imageOf({ data, mimeType }: Record<string, unknown>): Part {
  const type = typeof mimeType === 'string' ? mimeType.toLowerCase().replace('/jpg', '/jpeg') : '';
  if (!IMAGE_TYPES.has(type)) return summary('Image in a format that models do not take, left out', type, sizeOf(data));
  const base64 = typeof data === 'string' ? withoutDataUrl(data).replaceAll('\n', '').replaceAll('\r', '') : '';
  return isBase64(base64) ? { kind: 'image', data: base64, mimeType: type } : summary('Damaged image, left out', type);
}

/** Decoding skips what is not base64, and is far quicker than a regular expression. */
function isBase64(text: string): boolean {
  const decoded = Buffer.from(text, 'base64').length;
  const isUrlSafe = text.includes('-') || text.includes('_');
  return decoded > 0 && !isUrlSafe && text.length % 4 !== 1 && decoded === Buffer.byteLength(text, 'base64');
}

function resourceOf({ uri, mimeType, text, blob }: Record<string, unknown>): Part {
  if (typeof text !== 'string') return summary('Binary resource, left out', uri, mimeType, sizeOf(blob));
  return { kind: 'text', text: `Resource ${typeof uri === 'string' ? clip(uri, DETAIL_CHARACTERS) : ''}:\n${text}` };
}
