import * as z from 'zod';
import { EXPORT_CLIENT_IDS, type ExportClientId, type ExportPreview } from '../export';
import { takes } from './protocol';

export interface ExportChoices {
  readonly clients: readonly { readonly id: ExportClientId; readonly name: string }[];
  /** Those that have an `mcp.json` come first. */
  readonly folders: readonly { readonly id: string; readonly name: string }[];
}

/** A preview that cannot be made is a value too, so that the stream goes on until the file is mended. */
export interface LiveExport {
  /** The target, from the folder if it lies in there. */
  readonly label: string;
  readonly preview?: ExportPreview;
  readonly problem?: string;
}

const choice = z.object({ client: z.enum(EXPORT_CLIENT_IDS), folderId: z.string(), replaces: z.boolean() });
export type ExportChoice = z.infer<typeof choice>;

export const exportMessages = {
  'export.choices': takes(z.object({})).streams<ExportChoices>(),
  'export.preview': takes(choice).streams<LiveExport>(),
  /** `token` is that of the preview on screen. */
  'export.apply': takes(choice.extend({ token: z.string() })).returns<{ readonly backup?: string }>(),
  'export.open': takes(choice).returns(),
};
