import type { Tool } from '@modelcontextprotocol/client';
import { yieldIfDue } from '../contracts/async';
import { isRecord } from '../contracts/json';
import { messageOf } from '../contracts/problem';
import { directNames } from './names';
import { asItIs, repairSchema, type RepairedSchema } from './schema/repair';
import { listOf, UnusableSchema, type Schema } from './schema/schema';
import { estimateTokens } from './tokens';
import type { JudgedTools, UsableTool } from './types';

type Listed = { readonly name: string } & Partial<Record<keyof Tool, unknown>>;

export const NO_DESCRIPTION = 'It had no description, so its name stands in.';
const HINTS = ['readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'];

/** Repairs each tool or withholds it with a reason. No tool affects another. `knownSound` is from an earlier run. */
export async function judgeTools(tools: readonly Listed[], knownSound: readonly string[] = []): Promise<JudgedTools> {
  const unclaimedNames = directNames(tools.map(({ name }) => name));
  const needNoLook = new Set(knownSound);
  const usable: UsableTool[] = [];
  const sound: string[] = [];
  const withheld: { name: string; reason: string }[] = [];
  for (const tool of tools) {
    await yieldIfDue();
    const name = unclaimedNames.get(tool.name);
    unclaimedNames.delete(tool.name);
    if (name === undefined) continue;
    try {
      const { inputSchema } = tool;
      const repaired =
        needNoLook.has(tool.name) && isRecord(inputSchema) ? asItIs(inputSchema) : await repairSchema(inputSchema);
      usable.push(describe(tool, name, repaired));
      if (repaired.schema === inputSchema) sound.push(tool.name);
    } catch (error) {
      const reason = error instanceof UnusableSchema ? error.message : `It cannot be read: ${messageOf(error)}`;
      withheld.push({ name: tool.name, reason });
    }
  }
  return { usable, withheld, sound };
}

/**
 * The copy has no `outputSchema`, since a model's result carries its structured content as text,
 * and no `execution`, since Patchbay follows a task itself and its callers make an ordinary call.
 */
function describe(
  tool: Listed,
  name: string,
  { schema: inputSchema, repairs, details, whole }: RepairedSchema,
): UsableTool {
  const outputSchema = isTyped(tool.outputSchema) ? tool.outputSchema : undefined;
  const title = textOf(tool.title);
  const description = textOf(tool.description) ?? title ?? name;
  const icons = iconsOf(tool.icons);
  const visibility = isRecord(tool._meta) && isRecord(tool._meta.ui) ? tool._meta.ui.visibility : undefined;
  return {
    toolName: tool.name,
    definition: {
      name,
      ...(title && { title }),
      description,
      inputSchema,
      ...(isRecord(tool.annotations) && { annotations: annotationsOf(tool.annotations) }),
      ...(icons.length > 0 && { icons }),
      ...(isRecord(tool._meta) && { _meta: tool._meta }),
    },
    repairs: [...repairs, ...notesOn(tool)],
    ...((whole ?? outputSchema) && { written: { inputSchema: whole, outputSchema } }),
    ...(details?.size && { repairDetails: details }),
    appOnly: Array.isArray(visibility) && !visibility.includes('model'),
    tokens: estimateTokens(JSON.stringify({ name, description, inputSchema })),
  };
}

function* notesOn({ description, outputSchema }: Listed): Iterable<string> {
  if (textOf(description) === undefined) yield NO_DESCRIPTION;
  if (outputSchema !== undefined && !isTyped(outputSchema)) {
    yield 'Its output schema has no type, and is ignored.';
  }
}

function isTyped(schema: unknown): schema is Schema {
  return isRecord(schema) && 'type' in schema;
}

function annotationsOf(annotations: Record<string, unknown>): Tool['annotations'] {
  return Object.fromEntries(
    Object.entries(annotations).filter(([key, value]) =>
      key === 'title' ? typeof value === 'string' : HINTS.includes(key) && typeof value === 'boolean',
    ),
  );
}

function iconsOf(icons: unknown): NonNullable<Tool['icons']> {
  return listOf(icons)
    .filter(isRecord)
    .flatMap(({ src, mimeType, sizes, theme }) =>
      typeof src === 'string'
        ? {
            src,
            ...(typeof mimeType === 'string' && { mimeType }),
            ...(Array.isArray(sizes) && { sizes: sizes.filter((size) => typeof size === 'string') }),
            ...((theme === 'light' || theme === 'dark') && { theme }),
          }
        : [],
    );
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}
