import { isRecord } from '../contracts/json';
import { decodeBase64 } from './base64';
import { payloadOf, type ImagePart } from './contentBlocks';
import { readImage } from './images';

const SVG = 'image/svg+xml';
/** What a page can draw beyond the formats that models take. */
const DRAWABLE = /^image\/(?:svg\+xml|bmp|avif|x-icon|vnd\.microsoft\.icon)\b/i;

/** The image in a block, as the server sent it, if a page can draw it. A model's limits do not count. */
export function pictureOf(block: unknown): ImagePart | undefined {
  if (!isRecord(block) || (block.type !== 'image' && block.type !== 'resource')) return undefined;
  const { mimeType: label, text } = isRecord(block.resource) ? block.resource : block;
  // A page that holds an SVG is no image.
  if (block.type === 'resource' && typeof label === 'string' && label.startsWith('text/')) return undefined;
  const [labelled] = (typeof label === 'string' && DRAWABLE.exec(label.toLowerCase())) || [];
  const payload = payloadOf(block) || (labelled === SVG && text);
  if (typeof payload !== 'string') return undefined;
  const bytes = /^\s*</.test(payload) ? Buffer.from(payload) : decodeBase64(payload);
  if (!bytes?.length) return undefined;
  const image = readImage(bytes);
  const mimeType = image?.mimeType ?? labelled;
  const isDrawable = mimeType && ((image && !('fault' in image)) || DRAWABLE.test(mimeType));
  return isDrawable ? { kind: 'image', mimeType, data: bytes.toString('base64') } : undefined;
}
