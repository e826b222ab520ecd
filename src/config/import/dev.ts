import { devSchema } from '../../contracts/configSchema';
import { isRecord } from '../../contracts/json';
import { clip } from '../../contracts/text';

/** VS Code's `dev` is Patchbay's. A server works without it, so a part that cannot be read is only left out. */
export function readDev(written: unknown): { dev?: Record<string, unknown>; notes: string[] } {
  if (!isRecord(written)) return { notes: written ? [leftOut('dev')] : [] };
  const isValid = ([key, value]: [string, unknown]): boolean =>
    Object.hasOwn(devSchema.shape, key) && devSchema.safeParse({ [key]: value }).success;
  const parts = Object.entries(written).filter(([, value]) => value !== null && value !== '');
  return {
    dev: parts.some(isValid) ? Object.fromEntries(parts.filter(isValid)) : undefined,
    notes: parts.filter((part) => !isValid(part)).map(([key]) => leftOut(`dev.${clip(key, 40)}`)),
  };
}

function leftOut(name: string): string {
  return `Patchbay cannot read "${name}" as it is written, so that is left out.`;
}
