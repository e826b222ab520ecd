/** A schema as a form reads it. Shapes name each other by index, so a recursive one is finite. The first is the root's. */
export type FormShapes = readonly Shape[];

/** What may stand in one place. */
export interface Shape {
  readonly description?: string;
  /** As JSON. */
  readonly default?: string;
  /** The user chooses, if there are several. */
  readonly variants: readonly Variant[];
  readonly isNullable?: boolean;
}

export type Variant = Control & {
  /** No other variant of its shape has it. */
  readonly label: string;
  /** Its own description and its bounds, in words. */
  readonly hint?: string;
};

export type Control =
  | { readonly kind: 'text' | 'json' }
  | { readonly kind: 'number'; readonly isWhole?: boolean }
  | { readonly kind: 'choice'; readonly choices: readonly Choice[] }
  | ObjectControl
  | ListControl;

export interface Choice {
  /** With sorted keys. */
  readonly json: string;
  readonly title?: string;
}

export interface ObjectControl {
  readonly kind: 'object';
  readonly members: readonly { readonly name: string; readonly shape: number; readonly isRequired: boolean }[];
  /** The shape of further members, if the schema invites them. */
  readonly others?: number;
}

export interface ListControl {
  readonly kind: 'list';
  /** A tuple's places. */
  readonly leading: readonly number[];
  /** The shape of further items, if there may be any. */
  readonly items?: number;
  readonly least: number;
}

export const JSON_VARIANT: Variant = { kind: 'json', label: 'JSON' };

/** For where the schema says nothing. An index that has no shape means this one. */
export const ANY_SHAPE: Shape = {
  variants: [
    { kind: 'text', label: 'Text' },
    { kind: 'number', label: 'Number' },
    { kind: 'choice', label: 'true, false or null', choices: ['true', 'false', 'null'].map((json) => ({ json })) },
    JSON_VARIANT,
  ],
};

/** The JSON of the only value that a shape takes. */
export function constantOf({ variants: [variant, other], isNullable }: Shape = ANY_SHAPE): string | undefined {
  const isConstant = variant?.kind === 'choice' && variant.choices.length === 1 && !other && !isNullable;
  return isConstant ? variant.choices[0]?.json : undefined;
}
