import type { CallToolResult } from '@modelcontextprotocol/client';
import { jsonHead } from '../contracts/json';
import { LIMITS } from '../contracts/limits';
import type { ShownBlock, ShownResult } from '../contracts/messages/tools';
import { clip, count } from '../contracts/text';
import { clipWithCount } from './clipWithCount';
import { partOf, type ImagePart, type Part } from './contentBlocks';
import { pictureOf } from './pictures';
import { blocksOf, boundMedia, boundText, imageAllowance } from './results';
import { tablesOf } from './tables';

const MOST_IMAGES = 500;
const BASE64_KEYS = ['data', 'blob'];
const BASE64_CHARACTERS = 200;

export function showResult(result: CallToolResult): ShownResult {
  const { structuredContent } = result;
  const blocks = blocksOf(result);
  return {
    isError: result.isError === true,
    blocks: structuredContent !== undefined && blocks.length === 0 ? [] : showToPerson(blocks),
    tables: tablesOf(result),
    structured: structuredContent === undefined ? undefined : showJson(structuredContent),
    json: showJson(result),
  };
}

/** Text within a model's limits, and every image that a page can draw, with a note where a model would not get it. */
function showToPerson(blocks: readonly unknown[]): ShownBlock[] {
  const modelTakes = imageAllowance();
  const notes = new Map<Part, string | undefined>();
  const parts = blocks.flatMap((block): Part[] => {
    const forModel = partOf(block);
    const isTaken = forModel.kind === 'image' && modelTakes(forModel);
    const picture = forModel.kind === 'image' && !forModel.caption ? forModel : pictureOf(block);
    if (!picture) return [forModel];
    notes.set(picture, isTaken ? forModel.caption && 'A model gets only its first frame.' : whyNotTaken(forModel));
    return forModel.kind === 'text' ? [picture, forModel] : [picture];
  });
  const shown = boundMedia(parts, imageAllowance(MOST_IMAGES, LIMITS.messageBytes));
  const images = shown.parts.filter((part): part is ImagePart => part.kind === 'image').values();
  return showBlocks({ content: boundText(shown.parts, shown.losses) }).map((block) =>
    block.kind === 'image' ? { ...block, note: notes.get(images.next().value as ImagePart) } : block,
  );
}

function whyNotTaken(forModel: Part): string {
  if (forModel.kind === 'text') return 'A model gets its source, as text.';
  if (forModel.kind === 'summary') return `A model does not get this image, only: ${forModel.text}`;
  const limits = `${count(LIMITS.resultImages, 'image')} and ${LIMITS.resultBase64Characters / 1e6} MB of base64`;
  return `A model does not get this image: a result gives it at most ${limits}.`;
}

/** For a bounded result, which holds only text and checked images. */
export function showBlocks({ content }: CallToolResult): ShownBlock[] {
  return content.flatMap((block): ShownBlock[] => {
    if (block.type === 'image') return [{ kind: 'image', url: `data:${block.mimeType};base64,${block.data}` }];
    return block.type === 'text' ? [{ kind: 'text', text: block.text }] : [];
  });
}

function showJson(value: unknown): string {
  const shorten = (key: string, item: unknown): unknown => {
    if (typeof item !== 'string') return item;
    const isBase64 = BASE64_KEYS.includes(key) && /^[A-Za-z0-9+/]+$/.test(item.slice(0, BASE64_CHARACTERS));
    return clipWithCount(item, isBase64 ? BASE64_CHARACTERS : LIMITS.resultCharacters / 2);
  };
  return clip(jsonHead(value, LIMITS.resultCharacters, shorten, 2), LIMITS.resultCharacters);
}
