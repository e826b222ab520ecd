import type { Severity } from '../../contracts/check';
import { stringifyExact } from '../../contracts/exactJson';
import { holdsExactNumber } from '../../contracts/exactNumber';
import { isRecord, omit, setMember } from '../../contracts/json';
import { count } from '../../contracts/text';
import { isPattern, names, typeNamed, VALUE_KEYWORDS } from './keywords';
import { REFERENCE_KEYWORDS, referenceIn, References } from './references';
import { mergeSchemas, propertiesOf, requiredOf, typesOf, UnusableSchema, type Schema } from './schema';

/** Of no use once every reference is inlined. */
const DROPPED = new Set([
  ...REFERENCE_KEYWORDS,
  ...['$defs', 'definitions', '$id', 'id', '$anchor', '$dynamicAnchor', '$recursiveAnchor', '$vocabulary'],
]);
const SCHEMA_OR_FLAG = new Set([
  'additionalProperties',
  'additionalItems',
  'unevaluatedProperties',
  'unevaluatedItems',
]);
const ONE_SCHEMA = new Set(['items', 'contains', 'propertyNames', 'if', 'then', 'else', 'not', 'contentSchema']);
const SCHEMA_LIST = new Set(['allOf', 'anyOf', 'oneOf', 'prefixItems']);
const SCHEMA_MAP = new Set(['properties', 'patternProperties', 'dependentSchemas', 'dependencies']);
const COPIED_BY_MODELS = ['const', 'enum', 'default', 'examples'];
/** References below this many nested schemas are not inlined, which bounds the depth of the copy. */
const INLINE_DEPTH = 24;
/** How much inlining may add to a schema's own size. */
const INLINING_ALLOWANCE = 50_000;
/** More would hold up the extension host, and no model could use them. */
const MOST_SCHEMAS = 5000;

export function holdsSchemas(keyword: string): boolean {
  return [SCHEMA_OR_FLAG, ONE_SCHEMA, SCHEMA_LIST, SCHEMA_MAP].some((keywords) => keywords.has(keyword));
}

export class InliningTooLarge extends Error {}

export interface RepairDetails {
  /** A `warning` for what is valid JSON Schema, or what most clients take as it is. */
  readonly severity: Severity;
  /** As JSON pointers into the server's schema. */
  readonly places: ReadonlySet<string>;
}

/** One attempt to copy a schema into the form that draft-07 and 2020-12 both accept, with no reference left. */
export class Rewrite {
  readonly repairs = new Set<string>();
  hasCut = false;
  readonly details = new Map<string, RepairDetails & { readonly places: Set<string> }>();
  private place = '#';
  private readonly references: References;
  private readonly open: unknown[];
  private inlinedCharacters = 0;
  private ownCharacters?: number;
  private schemas = 0;

  constructor(
    private readonly root: Schema,
    /** How many references may be open inside each other. */
    private readonly nesting: number,
  ) {
    this.references = new References(root);
    this.open = [root];
  }

  schema(value: unknown, depth = 0): Schema {
    this.countSchema(value);
    if (!isRecord(value)) return this.standIn(value);
    const modern = this.modernize(value);
    const copy: Schema = {};
    for (const keyword in modern) {
      if (DROPPED.has(keyword)) continue;
      const mended = this.keyword(keyword, modern[keyword], depth + 1);
      if (mended === undefined)
        this.note(`Left out an invalid "${keyword}".`, keyword === '$schema' ? 'warning' : 'error');
      else setMember(copy, keyword, mended);
    }
    const own = this.spellOut(copy);
    const reference = referenceIn(value);
    const schema = reference === undefined ? own : mergeSchemas([this.inline(reference, depth), own]);
    if (!typesOf(schema).includes('array') || schema.items) return schema;
    this.note('Gave "items" to an array that had none.');
    return { ...schema, items: {} };
  }

  private note(repair: string, severity: Severity = 'error'): void {
    this.repairs.add(repair);
    const places = this.details.get(repair)?.places ?? new Set<string>();
    this.details.set(repair, { severity, places: places.add(this.place) });
  }

  private schemaAt(place: string, value: unknown, depth: number): Schema {
    const outer = this.place;
    this.place = place;
    const schema = this.schema(value, depth);
    this.place = outer;
    return schema;
  }

  private below(keyword: string, name: string): string {
    return `${this.place}/${keyword}/${/[~/]/.test(name) ? name.replaceAll('~', '~0').replaceAll('/', '~1') : name}`;
  }

  /** The editor rounds a schema's numbers, and leaves its text alone. */
  private spellOut(schema: Schema): Schema {
    const long = COPIED_BY_MODELS.filter((keyword) => holdsExactNumber(schema[keyword]));
    if (long.length === 0) return schema;
    this.note('Repeated long numbers in a description, since the editor rounds them.', 'warning');
    const digits = long.map((keyword) => `${keyword} ${stringifyExact(schema[keyword])}`).join(', ');
    const lead = typeof schema.description === 'string' ? `${schema.description} ` : '';
    return { ...schema, description: `${lead}Exact digits: ${digits}.` };
  }

  private countSchema(value: unknown): void {
    const ahead = isRecord(value) ? Object.keys(propertiesOf(value)).length : 0;
    if (++this.schemas + ahead <= MOST_SCHEMAS) return;
    if (this.inlinedCharacters > 0) throw new InliningTooLarge();
    throw new UnusableSchema(`Its input schema has more than ${count(MOST_SCHEMAS, 'part')}, too many for a model.`);
  }

  private keyword(keyword: string, value: unknown, depth: number): unknown {
    if (SCHEMA_OR_FLAG.has(keyword) && typeof value === 'boolean') return value;
    if (SCHEMA_OR_FLAG.has(keyword) || ONE_SCHEMA.has(keyword)) {
      return value === null ? undefined : this.schemaAt(`${this.place}/${keyword}`, value, depth);
    }
    if (SCHEMA_LIST.has(keyword)) {
      if (!Array.isArray(value) || value.length === 0) return undefined;
      return value.map((item, index) => this.schemaAt(this.below(keyword, String(index)), item, depth));
    }
    if (SCHEMA_MAP.has(keyword)) return isRecord(value) ? this.schemaMap(keyword, value, depth) : undefined;

    const mend = VALUE_KEYWORDS.get(keyword);
    const mended = mend ? mend(value) : value;
    if (mended !== undefined && mended !== value) this.note(`Corrected an invalid "${keyword}".`);
    return mended;
  }

  private schemaMap(keyword: string, map: Schema, depth: number): Schema | undefined {
    if (keyword === 'patternProperties' && !Object.keys(map).every(isPattern)) return { '.*': {} };
    return Object.fromEntries(
      Object.entries(map).map(([name, item]) => [
        name,
        keyword === 'dependencies' && Array.isArray(item)
          ? names(item)
          : this.schemaAt(this.below(keyword, name), item, depth),
      ]),
    );
  }

  /** Providers want an object wherever a schema stands. */
  private standIn(value: unknown): Schema {
    if (typeof value === 'boolean') return value ? {} : { not: {} };
    this.note('Replaced something that was not a schema.');
    const type = value === null ? undefined : typeNamed(value);
    return type === undefined ? {} : this.schema({ type });
  }

  private inline(reference: string, depth: number): Schema {
    const target = this.references.resolve(reference);
    if (this.open.includes(target) || this.open.length > this.nesting || depth > INLINE_DEPTH) {
      this.hasCut = true;
      this.note('Cut a "$ref" that was recursive or too large: any value is accepted there.', 'warning');
      const type = isRecord(target) ? typeNamed(target.type) : undefined;
      return type === undefined ? {} : { type };
    }
    this.inlinedCharacters += JSON.stringify(target).length;
    const excess = this.inlinedCharacters - INLINING_ALLOWANCE;
    if (excess > 0 && excess > (this.ownCharacters ??= JSON.stringify(this.root).length)) throw new InliningTooLarge();
    this.note('Inlined "$ref".', 'warning');
    this.open.push(target);
    const inlined = this.schemaAt(reference, target, depth);
    this.open.pop();
    return inlined;
  }

  private modernize(original: Schema): Schema {
    let schema = original;
    for (const { 0: repair, 1: modernize } of OLD_FORMS) {
      const modern = modernize(schema);
      if (modern === undefined) continue;
      this.note(repair);
      schema = modern;
    }
    return schema;
  }
}

/** Each returns the schema in today's form, or `undefined` when it has nothing to change. */
const OLD_FORMS: readonly (readonly [repair: string, modernize: (schema: Schema) => Schema | undefined])[] = [
  ['Converted a boolean "exclusiveMinimum".', (schema) => exclusiveBound(schema, 'exclusiveMinimum', 'minimum')],
  ['Converted a boolean "exclusiveMaximum".', (schema) => exclusiveBound(schema, 'exclusiveMaximum', 'maximum')],
  ['Moved "required" from a property to its object.', hoistRequired],
  ['Converted a tuple to "prefixItems".', tuple],
  ['Converted "items": false to "maxItems".', closedArray],
];

function exclusiveBound(schema: Schema, exclusive: string, inclusive: string): Schema | undefined {
  if (typeof schema[exclusive] !== 'boolean') return undefined;
  const isExclusive = schema[exclusive] && inclusive in schema;
  return isExclusive ? { ...omit(schema, [inclusive]), [exclusive]: schema[inclusive] } : omit(schema, [exclusive]);
}

function hoistRequired(schema: Schema): Schema | undefined {
  if (!schema.properties) return undefined;
  const flagged = Object.entries(propertiesOf(schema)).filter(
    (entry): entry is [string, Schema] => isRecord(entry[1]) && typeof entry[1].required === 'boolean',
  );
  if (flagged.length === 0) return undefined;
  const unflagged = Object.fromEntries(flagged.map(([name, property]) => [name, omit(property, ['required'])]));
  const hoisted = flagged.filter(([, { required }]) => required).map(([name]) => name);
  return {
    ...schema,
    properties: { ...propertiesOf(schema), ...unflagged },
    required: [...new Set([...requiredOf(schema), ...hoisted])],
  };
}

function tuple(schema: Schema): Schema | undefined {
  if (!Array.isArray(schema.items)) return undefined;
  return { ...omit(schema, ['additionalItems']), prefixItems: schema.items, items: schema.additionalItems ?? {} };
}

function closedArray(schema: Schema): Schema | undefined {
  if (schema.items !== false) return undefined;
  return { ...schema, items: {}, maxItems: Array.isArray(schema.prefixItems) ? schema.prefixItems.length : 0 };
}
