// The libraries for this do not fit. JSON Forms compiles its checks with `new Function`, which the page's policy
// forbids; react-jsonschema-form needs React; JSON Editor draws its own controls. All hold numbers as doubles.
import { stringifyExact } from '../../contracts/exactJson';
import {
  ANY_SHAPE,
  type Choice,
  type Control,
  type FormShapes,
  type ListControl,
  type ObjectControl,
  type Shape,
  type Variant,
} from '../../contracts/formShape';
import { canonicalJson, isRecord } from '../../contracts/json';
import { append } from '../append';
import { listOf, propertiesOf, requiredOf, type Schema } from '../schema/schema';
import {
  Alternatives,
  commonTypes,
  takesNothing,
  TooIntricate,
  valuesOf,
  weightOf,
  type Alternative,
} from './alternatives';
import { boundsInWords, labelled, textOf } from './words';

/** Of work and of size, for a schema and for one place in it. Where they run out, the form takes any value. */
const STEPS = 150_000;
const STEPS_IN_ONE_PLACE = 50_000;
const CHARACTERS_IN_A_STEP = 20;
const MOST_CHOICES = 1000;
const MOST_VARIANTS = 200;
const DEFAULT_CHARACTERS = 10_000;
const AN_OBJECT = { type: 'object' };
const ANY_OBJECT: Shape = { variants: [{ kind: 'object', label: 'Object', members: [], others: -1 }] };
/** For a schema that names no type. */
const TYPE_SIGNS = Object.entries({
  object: ['properties', 'additionalProperties', 'patternProperties'],
  array: ['items', 'prefixItems'],
  string: ['minLength', 'maxLength', 'pattern'],
  number: ['minimum', 'maximum'],
});

export function shapesOf(root: Schema): FormShapes {
  return new ShapeReader(root).read();
}

class ShapeReader {
  private readonly alternatives: Alternatives;
  /** For each shape, the schemas that apply to it. */
  private readonly places: (readonly unknown[])[] = [];
  private readonly placeIndexes = new Map<string, number>();
  private readonly schemaIds = new Map<unknown, number>();
  private steps = 0;
  private stepLimit = 0;

  constructor(root: Schema) {
    this.alternatives = new Alternatives(root, (steps) => this.spend(steps));
    this.indexOf([root, AN_OBJECT]);
  }

  /** Level by level, so that the deepest are the ones to go without. */
  read(): FormShapes {
    const shapes: Shape[] = [];
    for (const schemas of this.places) {
      if (this.steps >= STEPS) break;
      this.stepLimit = this.steps + STEPS_IN_ONE_PLACE;
      try {
        shapes.push(this.shapeOf(schemas, shapes.length === 0));
      } catch (error) {
        if (!(error instanceof TooIntricate)) throw error;
        shapes.push(ANY_SHAPE);
      }
    }
    if (shapes[0]?.variants[0]?.kind !== 'object') return [ANY_OBJECT];
    return shapes.map((shape) =>
      shape.variants === ANY_SHAPE.variants ? shape : { ...shape, variants: labelled(shape.variants, shapes) },
    );
  }

  private spend(steps: number): void {
    if ((this.steps += steps) > this.stepLimit) throw new TooIntricate();
  }

  private paid<Text extends string | undefined>(text: Text): Text {
    this.spend((text?.length ?? 0) / CHARACTERS_IN_A_STEP);
    return text;
  }

  private indexOf(schemas: readonly unknown[]): number {
    const ids = this.schemaIds;
    const distinct = [...new Set(schemas)];
    const key = distinct.map((schema) => ids.get(schema) ?? ids.set(schema, ids.size).size - 1).join();
    const index = this.placeIndexes.get(key) ?? this.places.push(distinct) - 1;
    this.placeIndexes.set(key, index);
    return index;
  }

  private shapeOf(schemas: readonly unknown[], isRoot: boolean): Shape {
    const all = this.alternatives.of(schemas);
    for (const alternative of all) for (const schema of alternative) this.spend(weightOf(schema));
    const isNull = (alternative: Alternative): boolean => commonTypes(alternative)?.join() === 'null';
    const alternatives = all.every(isNull) ? all : all.filter((alternative) => !isNull(alternative));
    const shared = (alternatives[0] ?? []).filter((schema) => alternatives.every((each) => each.includes(schema)));
    let isNullable = alternatives.length < all.length || valuesOf(shared, 'nullable').includes(true);
    let takesAny = false;
    const choices = new Map<string, Choice>();
    const variants: Variant[] = [];
    for (const alternative of alternatives) {
      const own = alternative.filter((schema) => !shared.includes(schema));
      const title = this.paid(textOf(own, 'title'));
      const listed = isRoot ? undefined : this.listedIn(alternative);
      for (const json of listed ?? []) choices.set(json, { json, title: listed?.length === 1 ? title : undefined });
      const types = listed ? [] : (commonTypes(alternative) ?? impliedTypes(alternative));
      takesAny ||= !types;
      for (const type of types ?? []) {
        if (type === 'null') isNullable = true;
        else if (type === 'boolean') for (const json of ['true', 'false']) choices.set(json, { json });
        else {
          const control = this.controlOf(type, alternative, isRoot);
          const hint = [textOf(own, 'description'), boundsInWords(alternative, control.kind)].filter(Boolean);
          variants.push({ ...control, label: title ?? '', hint: this.paid(hint.join('\n') || undefined) });
        }
      }
    }
    if (isNullable && variants.length === 0) choices.set('null', { json: 'null' });
    if (choices.size > 0) variants.unshift({ kind: 'choice', label: '', choices: [...choices.values()] });

    const [fallback] = valuesOf(shared, 'default').map((value) => this.paid(stringifyExact(value)));
    const isOpen = takesAny || variants.length === 0 || variants.length > MOST_VARIANTS || choices.size > MOST_CHOICES;
    return {
      description: this.paid(textOf(shared, 'description')),
      default: fallback && fallback.length <= DEFAULT_CHARACTERS ? fallback : undefined,
      ...(isOpen ? ANY_SHAPE : { variants, isNullable: isNullable && !choices.has('null') }),
    };
  }

  /** The values that every `const` and `enum` allows, as JSON. Too many are typed instead of chosen. */
  private listedIn(alternative: Alternative): string[] | undefined {
    const lists = alternative
      .map((schema) => ('const' in schema ? [schema.const] : listOf(schema.enum)))
      .filter(({ length }) => length > 0 && length <= MOST_CHOICES)
      .map((list) => new Set(list.map((value) => this.paid(canonicalJson(value)))));
    this.spend(lists.reduce((sum, { size }) => sum + size, 0));
    return lists[0] && [...lists[0]].filter((json) => lists.every((list) => list.has(json)));
  }

  private controlOf(type: string, alternative: Alternative, isRoot: boolean): Control {
    if (type === 'object') return this.objectOf(alternative, isRoot);
    if (type === 'array') return this.listOf(alternative);
    return type === 'string' ? { kind: 'text' } : { kind: 'number', isWhole: type === 'integer' };
  }

  private objectOf(alternative: Alternative, isRoot: boolean): ObjectControl {
    const declared = new Map<string, unknown[]>();
    const required = new Set(alternative.flatMap(requiredOf));
    const membersOf = (schema: Schema): [string, unknown][] =>
      Object.entries(propertiesOf(schema)).map(([name, member]) => (this.spend(1), [this.paid(name), member]));
    for (const [name, member] of alternative.flatMap(membersOf)) {
      append(declared, name, member);
      if (isRecord(member) && member.required === true) required.add(name);
    }
    // Which of these apply is left to the server, so each is optional, and takes what any of them takes.
    const conditional = new Map<string, unknown[]>();
    for (const [name, member] of alternative.flatMap(conditionalsOf).flatMap(membersOf))
      if (!declared.has(name)) append(conditional, name, member);
    for (const [name, anyOf] of conditional) declared.set(name, anyOf.length > 1 ? [{ anyOf }] : anyOf);
    for (const name of required) this.paid(name.padEnd(CHARACTERS_IN_A_STEP));

    const members = [...new Set([...required, ...declared.keys()])]
      .filter((name) => !declared.get(name)?.some(takesNothing))
      .map((name) => ({ name, shape: this.indexOf(declared.get(name) ?? []), isRequired: required.has(name) }));
    const further = ['additionalProperties', 'unevaluatedProperties'].flatMap((key) => valuesOf(alternative, key));
    const patterned = valuesOf(alternative, 'patternProperties')
      .filter(isRecord)
      .flatMap((map) => Object.values(map));
    this.spend(patterned.length);
    const others = patterned.length > 0 ? [{ anyOf: [...patterned, ...further] }] : further;
    const isInvited = others.length > 0 ? !others.some(takesNothing) : members.length === 0 && !isRoot;
    return { kind: 'object', members, others: isInvited ? this.indexOf(others) : undefined };
  }

  private listOf(alternative: Alternative): ListControl {
    const tuples = alternative.map(({ prefixItems, items }) => listOf(prefixItems ?? items));
    const rests = alternative.map(({ items, additionalItems }) => (Array.isArray(items) ? additionalItems : items));
    const length = Math.max(0, ...tuples.map((tuple) => tuple.length));
    this.spend(length * alternative.length);
    const schemasAt = (index: number): unknown[] =>
      tuples.map((tuple, at) => tuple[index] ?? rests[at]).filter((schema) => schema !== undefined);
    const sizes = (keyword: string): number[] =>
      valuesOf(alternative, keyword).filter((size) => typeof size === 'number');
    const isClosed = schemasAt(length).some(takesNothing) || Math.min(...sizes('maxItems')) <= length;
    return {
      kind: 'list',
      leading: Array.from({ length }, (_item, index) => this.indexOf(schemasAt(index))),
      items: isClosed ? undefined : this.indexOf(schemasAt(length)),
      least: Math.max(0, ...sizes('minItems')),
    };
  }
}

function impliedTypes(alternative: Alternative): string[] | undefined {
  const [type] = TYPE_SIGNS.find(([, signs]) => signs.some((sign) => valuesOf(alternative, sign).length > 0)) ?? [];
  return type === undefined ? undefined : [type];
}

/** The schemas that apply only to some objects. */
function conditionalsOf(schema: Schema): Schema[] {
  const dependent = [schema.dependentSchemas, schema.dependencies]
    .filter(isRecord)
    .flatMap((map) => Object.values(map));
  return [schema.then, schema.else, ...dependent].filter(isRecord);
}
