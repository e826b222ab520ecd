import matcherOf from 'uri-templates';
import { parseTemplate } from 'url-template';
import type { Argument } from '../../contracts/messages/resources';
import { failure } from '../../contracts/problem';

declare module 'uri-templates' {
  interface URITemplate {
    test(uri: string, options: { strict: boolean }): boolean;
  }
}

const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;
/** Wider than the RFC's, since servers also write names such as `user-id`. */
const VARIABLE = /^([^\s:*=!@|]+)(?:(\*)|:([1-9]\d{0,3}))?$/;

interface Variable {
  readonly name: string;
  readonly operator: string;
  readonly isExploded: boolean;
}

/** What a form asks for. A variable whose separator goes with it may be left out. A broken template has none. */
export function argumentsOf(template: string): Argument[] {
  const variables = variablesOf(template) ?? [];
  return [...new Set(variables.map(({ name }) => name))].map((name) => {
    const uses = variables.filter((variable) => variable.name === name);
    const exploded = uses.find(({ isExploded }) => isExploded);
    return {
      name,
      required: uses.some(({ operator }) => operator === '' || operator === '+'),
      ...(exploded && { description: listHint(exploded) }),
    };
  });
}

/** By RFC 6570. An empty text leaves its variable undefined. */
export function expandTemplate(template: string, texts: Readonly<Record<string, string>>): string {
  const variables = variablesOf(template);
  if (!variables)
    throw failure(
      'protocol',
      "The server's template cannot be filled in: it does not follow RFC 6570. Tell its author.",
    );
  const given = new Map(Object.entries(texts).map(([name, text]) => [name, wellFormed(text)]));
  // With no prototype, a variable named `constructor` is as undefined as any other.
  const values = Object.create(null) as Record<string, ReturnType<typeof itemsOf> | string>;
  for (const [name, text] of given) {
    const exploded = variables.find((variable) => variable.name === name && variable.isExploded);
    if (text !== '') values[name] = exploded ? itemsOf(exploded, text) : text;
  }
  // A prefix counts characters, and the library counts UTF-16 units.
  const inUnits = (_spec: string, name: string, length: string): string =>
    `${name}:${[...(given.get(name) ?? '')].slice(0, Number(length)).join('').length}`;
  const exact = template.replace(
    EXPRESSION,
    (_expression, operator: string, specs: string) =>
      `{${operator}${specs.replace(/\s/g, '').replace(/([^,:]+):(\d+)/g, inUnits)}}`,
  );
  return parseTemplate(wellFormed(exact)).expand(values);
}

/** Whether some values would expand the template to this URI. */
export function fitsTemplate(template: string, uri: string): boolean {
  try {
    return variablesOf(template) !== undefined && matcherOf(template).test(uri, { strict: true });
  } catch {
    // The URI has a percent sign that encodes nothing.
    return false;
  }
}

/** Nothing for a broken template, which the library would fill in as far as it could. */
function variablesOf(template: string): Variable[] | undefined {
  if (/[{}]/.test(template.replace(EXPRESSION, ''))) return undefined;
  const variables: Variable[] = [];
  for (const [, operator = '', specs = ''] of template.matchAll(EXPRESSION)) {
    for (const spec of specs.split(',')) {
      const [, name, star] = VARIABLE.exec(spec.trim()) ?? [];
      if (name === undefined) return undefined;
      variables.push({ name, operator, isExploded: star !== undefined });
    }
  }
  return variables;
}

function isNamed({ operator }: Variable): boolean {
  return /[;?&]/.test(operator);
}

function listHint(variable: Variable): string {
  if (variable.operator === '/') return 'A path, or one segment on each line.';
  return `One value${isNamed(variable) ? ', or one name=value,' : ''} on each line.`;
}

function itemsOf(variable: Variable, text: string): string[] | Record<string, string> {
  const items = text.split(variable.operator === '/' ? /[\r\n/]/ : /[\r\n]/).filter(Boolean);
  if (!isNamed(variable) || items.length === 0 || !items.every((item) => item.indexOf('=') > 0)) return items;
  return Object.fromEntries(items.map((item) => [item.slice(0, item.indexOf('=')), item.slice(item.indexOf('=') + 1)]));
}

/** Half a surrogate pair cannot be encoded. */
function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, '\uFFFD');
}
