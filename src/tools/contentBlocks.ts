import type { ImageContent, TextContent } from '@modelcontextprotocol/client';
import { isRecord } from '../contracts/json';
import { LIMITS } from '../contracts/limits';
import { clip, count } from '../contracts/text';
import { decodeBase64 } from './base64';
import { isModelImageType, readImage } from './images';

/** What a content block amounts to, whatever a server put in it. */
export type Part =
  { readonly kind: 'text'; readonly text: string } | ImagePart | { readonly kind: 'summary'; readonly text: string };

export interface ImagePart {
  readonly kind: 'image';
  readonly data: string;
  readonly mimeType: string;
  /** A line for its reader, to follow it. */
  readonly caption?: string;
  /** What the server got wrong, as the rest of a sentence about the image. */
  readonly slip?: string;
}

const DETAIL_CHARACTERS = 300;

/** Its images are those that model providers take. */
export function partOf(block: unknown): Part {
  if (typeof block === 'string') return { kind: 'text', text: block };
  if (!isRecord(block)) return summary('Malformed content, left out');
  if (block.type === 'text' && typeof block.text === 'string') return { kind: 'text', text: block.text };
  switch (block.type) {
    case 'image':
      return imageOf(block.data, block.mimeType);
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

/** A block with binary content as a model may get it: an image that providers take, or a line that says why not. */
export function soundBlocks(block: unknown): (TextContent | ImageContent)[] {
  const part = partOf(block);
  if (part.kind !== 'image') return [{ type: 'text', text: part.text }];
  const image = { type: 'image', data: part.data, mimeType: part.mimeType } as const;
  return part.caption ? [image, { type: 'text', text: part.caption }] : [image];
}

/** The base64 that a block carries, as the server wrote it. */
export function payloadOf(block: unknown): unknown {
  if (!isRecord(block)) return undefined;
  return isRecord(block.resource) ? block.resource.blob : block.data;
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

function imageOf(base64: unknown, label: unknown, uri?: unknown): Part {
  const bytes = typeof base64 === 'string' ? decodeBase64(base64) : undefined;
  const image = bytes && readImage(bytes);
  const leftOut = (what: string, ...details: unknown[]): Part =>
    summary(`${what}, left out`, uri, image?.mimeType ?? label, ...details);
  const isLabelledImage = typeof label === 'string' && /^image\//i.test(label);
  if (!image && uri !== undefined && !isLabelledImage) return leftOut('Binary resource', sizeOf(base64));
  if (!base64 || bytes?.length === 0) return leftOut('Empty image');
  if (!image || 'fault' in image) {
    const isOtherFormat = image ? image.fault === 'format' : bytes && isLabelledImage && !isModelImageType(label);
    return isOtherFormat
      ? leftOut('Image in a format that models do not take', sizeOf(base64))
      : leftOut('Damaged image');
  }

  const { mimeType, width, height, isFirstFrame } = image;
  if (Math.max(width, height) > LIMITS.imagePixels || image.bytes.length > LIMITS.imageBytes) {
    const limits = `the most is ${count(LIMITS.imagePixels, 'pixel')} a side and ${count(LIMITS.imageBytes, 'byte')}`;
    return leftOut('Image too large for models', `${width} x ${height} pixels`, `${sizeOf(base64)}; ${limits}`);
  }
  const data = image.bytes.toString('base64');
  const part: ImagePart = { kind: 'image', data, mimeType };
  if (isFirstFrame) return { ...part, caption: '[The image above is the first frame of an animation.]' };
  if (label !== mimeType) return { ...part, slip: `is not labelled ${mimeType}, which its bytes are` };
  return data === base64 ? part : { ...part, slip: 'is not in plain base64' };
}

function resourceOf({ uri, mimeType, text, blob }: Record<string, unknown>): Part {
  const name = typeof uri === 'string' ? clip(uri, DETAIL_CHARACTERS) : '';
  // Typed languages write the member that is not in use as an empty string.
  if (typeof text !== 'string' || (text === '' && blob)) return imageOf(blob, mimeType, name);
  const image = isModelImageType(mimeType) ? imageOf(text, mimeType, name) : undefined;
  return image?.kind === 'image' ? image : { kind: 'text', text: `Resource ${name}:\n${text}` };
}
