import { canonicalJson, withSortedKeys } from '../contracts/json';
import { revealInvisible } from '../contracts/text';
import type { ToolChange } from '../contracts/tools';
import { digest } from './digest';
import type { Pairs } from './record';

/** The parts of a definition that steer a model or a confirmation. Its numbers are doubles, as in stored pins. */
export function pinText({
  title,
  description,
  inputSchema,
  outputSchema,
  annotations,
}: Record<string, unknown>): string {
  return JSON.stringify(withSortedKeys({ title, description, inputSchema, outputSchema, annotations }));
}

/** A `ToolChange` whose texts are still pin texts. */
export interface PinDifference {
  readonly pinned?: string;
  readonly current: string;
}

export function compareWithPins(pins: Pairs, current: Pairs): Map<string, PinDifference> {
  const pinned = new Map(pins);
  return new Map(
    current
      .filter(([name, text]) => pinned.get(name) !== text)
      .map(([name, text]) => [name, { pinned: pinned.get(name), current: text }]),
  );
}

/** A pin text as the user sees it. It is still JSON. */
export function readable(text: string): string {
  return revealInvisible(canonicalJson(JSON.parse(text), 2));
}

export function describeChange(toolName: string, { pinned, current }: PinDifference): ToolChange {
  return { toolName, before: pinned && readable(pinned), after: readable(current), hash: digest(current) };
}
