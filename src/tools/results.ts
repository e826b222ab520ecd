import type { CallToolResult } from '@modelcontextprotocol/client';
import { jsonLength } from '../contracts/json';
import { LIMITS } from '../contracts/limits';
import { clip, count, grouped } from '../contracts/text';
import { partOf, sizeOf, summary, type ImagePart, type Part } from './contentBlocks';
import { structuredText } from './structuredContent';

type Content = CallToolResult['content'];

/** Kept free for the notice of a cut, so that the whole stays within the limit. */
const NOTICE_CHARACTERS = 300;
/** From here on, text joins the block before it. */
const SEPARATE_BLOCKS = 200;
const NAME_CHARACTERS = 200;

interface Source {
  readonly server: string;
  readonly tool: string;
  readonly onImageSlip?: (slip: string) => void;
}

/**
 * What a model gets of a result: text and images, within the limits.
 * Structured content becomes text, since the editor would let it replace everything else.
 */
export function toModelResult(result: CallToolResult, source: Source): CallToolResult {
  const blocks = blocksOf(result);
  const { parts, losses } = boundMedia(blocks.map(partOf));
  for (const part of parts) if (part.kind === 'image' && part.slip) source.onImageSlip?.(part.slip);
  const isError = result.isError === true;
  if (isError) {
    const [tool, server] = [source.tool, source.server].map((name) => clip(name, NAME_CHARACTERS));
    parts.unshift({ kind: 'text', text: `The tool "${tool}" of the server "${server}" reported an error:` });
  }
  const content = boundText(parts, losses, result.structuredContent, blocks);
  return isError ? { content, isError } : { content };
}

export function blocksOf({ content }: CallToolResult): unknown[] {
  return [(content as unknown) ?? []].flat();
}

/** The parts, then what the structured content adds to the blocks, then a notice of all that was cut. Images all stay. */
export function boundText(
  parts: readonly Part[],
  lost: readonly string[],
  data?: unknown,
  blocks: unknown[] = [],
): Content {
  const losses = [...lost];
  const structured = structuredText(data, blocks) ?? '';
  const partsLength = parts.reduce((sum, part) => sum + (part.kind === 'image' ? 0 : part.text.length), 0);
  const isPartial = structured.length > 2 * LIMITS.resultCharacters;
  const wanted = partsLength + Math.max(structured.length, isPartial ? jsonLength(data) : 0);
  const needsRoom = wanted + Math.max(0, parts.length - SEPARATE_BLOCKS) > LIMITS.resultCharacters || losses.length > 0;
  const room = LIMITS.resultCharacters - (needsRoom ? NOTICE_CHARACTERS : 0);
  // Neither of the two may crowd out the other: each is sure of half the room.
  const structuredRoom = Math.min(structured.length, Math.max(Math.floor(room / 2), room - partsLength));

  const content: Content = [];
  const shown = fill(content, parts, room - structuredRoom) + structuredRoom;
  if (structured) content.push({ type: 'text', text: clip(structured, structuredRoom) });
  if (shown < wanted) losses.unshift(`${grouped(wanted - shown)} of its ${count(wanted, 'character')}`);
  if (losses.length > 0) content.push({ type: 'text', text: cutNotice(losses) });
  if (content.length === 0) content.push({ type: 'text', text: 'The tool returned no content.' });
  return content;
}

/** Is asked about each image of a result in turn, and tells whether there is still room for it. */
export function imageAllowance(
  images: number = LIMITS.resultImages,
  characters: number = LIMITS.resultBase64Characters,
): (image: ImagePart) => boolean {
  return ({ data }) => {
    if (images === 0 || data.length > characters) return false;
    images--;
    characters -= data.length;
    return true;
  };
}

/** Images past the limits become summaries, and summaries past theirs are only counted. */
export function boundMedia(all: readonly Part[], takesImage = imageAllowance()): { parts: Part[]; losses: string[] } {
  const parts: Part[] = [];
  let summaries = 0;
  const lost = { image: 0, 'further block': 0 };
  for (let part of all) {
    if (part.kind === 'image' && !takesImage(part)) {
      lost.image++;
      part = summary('Image past the limit, left out', part.mimeType, sizeOf(part.data));
    }
    if (part.kind === 'summary' && ++summaries > LIMITS.resultSummaryLines) lost['further block']++;
    else if (part.kind === 'image' || part.text !== '') parts.push(part);
    if (part.kind === 'image' && part.caption) parts.push({ kind: 'summary', text: part.caption });
  }
  return { parts, losses: Object.entries(lost).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : [])) };
}

/** Adds the parts in order, with as much text as there is room for, and returns how much that was. */
function fill(content: Content, parts: readonly Part[], room: number): number {
  let left = room;
  let shown = 0;
  for (const part of parts) {
    if (part.kind === 'image') {
      content.push({ type: 'image', data: part.data, mimeType: part.mimeType });
      continue;
    }
    const last = content.length >= SEPARATE_BLOCKS ? content.at(-1) : undefined;
    if (last?.type === 'text') left--;
    if (left <= 0) continue;
    const text = clip(part.text, left);
    if (last?.type === 'text') last.text += `\n${text}`;
    else content.push({ type: 'text', text });
    left -= Math.min(left, part.text.length);
    shown += text.length;
  }
  return shown;
}

function cutNotice(losses: readonly string[]): string {
  return `[Patchbay cut this result, leaving out ${losses.join(' and ')}. The user can open the whole result from Patchbay's Activity.]`;
}
