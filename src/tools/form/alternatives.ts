import { isRecord } from '../../contracts/json';
import { memoEach } from '../../contracts/memo';
import { typeNamed } from '../schema/keywords';
import { referenceIn, References } from '../schema/references';
import { listOf, typesOf, UnusableSchema, type Schema } from '../schema/schema';

/** Schemas that all apply, outermost first. Their references and combinators are already followed. */
export type Alternative = readonly Schema[];

const DEEPEST = 64;
const ENTRIES_IN_A_STEP = 8;

const sizeOf = memoEach((container: object) => Object.keys(container).length);

/** The steps that it takes to read a schema's own keywords, whose lists may be long. */
export const weightOf = memoEach(
  (schema: Schema): number =>
    Object.values(schema).reduce(
      (sum: number, value) => sum + (typeof value === 'object' && value !== null ? sizeOf(value) : 1),
      0,
    ) / ENTRIES_IN_A_STEP,
);

export class TooIntricate extends Error {}

/** Multiplies out `$ref`, `allOf`, `anyOf` and `oneOf` in one place of a schema. */
export class Alternatives {
  private readonly references: References;

  /** `spend` hears of all work, and throws `TooIntricate` to end it. */
  constructor(
    root: Schema,
    private readonly spend: (steps: number) => void,
  ) {
    this.references = new References(root);
  }

  of(schemas: readonly unknown[], open: readonly Schema[] = []): Alternative[] {
    return this.product(schemas.map((schema) => this.ofOne(schema, open)));
  }

  private ofOne(schema: unknown, open: readonly Schema[]): Alternative[] {
    this.spend(1);
    if (takesNothing(schema)) return [];
    if (!isRecord(schema) || open.includes(schema)) return [[]];
    if (open.length > DEEPEST) throw new TooIntricate();
    const within = [...open, schema];
    const unions = [schema.anyOf, schema.oneOf].map(listOf).filter(({ length }) => length > 0);
    return this.product([
      [[schema]],
      this.of([this.targetOf(schema), ...listOf(schema.allOf)], within),
      ...unions.map((branches) => branches.flatMap((branch) => this.ofOne(branch, within))),
    ]);
  }

  private product(factors: readonly Alternative[][]): Alternative[] {
    const join = (left: Alternative, right: Alternative): Alternative => {
      this.spend(1 + (left.length + right.length) / ENTRIES_IN_A_STEP);
      return [...left, ...right];
    };
    return factors.reduce((all, factor) => all.flatMap((left) => factor.map((right) => join(left, right))), [[]]);
  }

  private targetOf(schema: Schema): unknown {
    const reference = referenceIn(schema);
    try {
      return reference === undefined || this.references.resolve(reference);
    } catch (error) {
      if (error instanceof UnusableSchema) return true;
      throw error;
    }
  }
}

/** A repaired schema spells `false` as `{ "not": {} }`. */
export function takesNothing(schema: unknown): boolean {
  return schema === false || (isRecord(schema) && isRecord(schema.not) && sizeOf(schema.not) === 0);
}

const typesNamedBy = memoEach((schema: Schema) => [
  ...new Set(typesOf(schema).flatMap((type) => typeNamed(type) ?? [])),
]);

/** The types that all of the schemas allow; `undefined` if none of them names any. */
export function commonTypes(alternative: Alternative): string[] | undefined {
  const lists = alternative.map(typesNamedBy).filter(({ length }) => length > 0);
  const allows = (list: string[], type: string): boolean =>
    list.includes(type) || (type === 'integer' && list.includes('number'));
  const types = [...new Set(lists.flat())].filter((type) => lists.every((list) => allows(list, type)));
  if (lists.length === 0) return undefined;
  return types.includes('number') ? types.filter((type) => type !== 'integer') : types;
}

/** What each of the schemas that has this keyword says. */
export function valuesOf(alternative: Alternative, keyword: string): unknown[] {
  return alternative.map((schema) => schema[keyword]).filter((value) => value !== undefined);
}
