import { keyAt } from '../../../config/credentialSpans';
import { freeName, plaintextCredentials } from '../../../config/extractSecrets';
import { escapeTemplate, mapTemplates, parseTemplate, secretReference, toSecretName } from '../../../config/template';
import type { FieldPath, ServerEntry } from '../../../contracts/config';
import { isPlainTemplate } from '../../../contracts/messages/serverForm';
import { Redactor } from '../../../trust/redaction';

/** A shorter text may be the glue between two references. */
const TELLING_LENGTH = 8;

/** A run of text between references, in the field at `path`, which goes by the name `key`. */
interface Literal {
  readonly text: string;
  readonly isWhole: boolean;
  readonly key: string;
  readonly path: FieldPath;
}

/**
 * Swaps the credentials in an entry for `${secret:NAME}`, and keeps their values, so that none leaves the host.
 * It goes further than an import: a variable or header stays readable only if it is clearly plain.
 */
export class Concealer {
  readonly values: Map<string, string>;
  private readonly taken: Set<string>;

  constructor(
    held: ReadonlyMap<string, string>,
    namesInUse: readonly string[],
    private readonly holdsStoredSecret: (text: string) => boolean,
  ) {
    this.values = new Map(held);
    this.taken = new Set(namesInUse);
  }

  concealEntry(entry: ServerEntry): ServerEntry {
    const withoutEvident = mapTemplates(entry, (template, path) => this.concealEvident(entry, template, path));
    const withoutDoubtful = this.hideLiterals(withoutEvident, isDoubtful);
    // A credential may be repeated where nothing marks it as one, and in another encoding.
    const known = new Redactor();
    for (const name of this.taken) known.add(this.values.get(name) ?? '');
    return this.hideLiterals(
      withoutDoubtful,
      ({ text }) => known.redact(text) !== text || this.holdsStoredSecret(text),
    );
  }

  /** `Bearer` stays in the file, so that whoever is asked for the secret gives the token alone. */
  hideValue(name: string, value: string): string {
    const scheme = /^(?:bearer|basic) +(?=\S)/i.exec(value)?.[0] ?? '';
    return scheme + this.hide(/^authorization$/i.test(name) ? 'token' : name, value.slice(scheme.length));
  }

  /** Puts the values back, for what the user marked as plain. */
  reveal(template: string): string {
    return template.replace(/\$\{secret:([\w.-]+)\}/g, (reference, name: string) => {
      const value = this.values.get(name);
      return value === undefined ? reference : escapeTemplate(value);
    });
  }

  private hide(wanted: string, value: string): string {
    const name = freeName(toSecretName(wanted), this.taken);
    this.taken.add(name);
    this.values.set(name, value);
    return secretReference(name);
  }

  private concealEvident(entry: ServerEntry, template: string, path: FieldPath): string {
    let text = '';
    let position = 0;
    for (const { name, value, start, end, isPlaceholder } of plaintextCredentials(entry, template, path)) {
      if (isPlaceholder) continue;
      text += template.slice(position, start) + this.hide(name, value);
      position = end;
    }
    return text + template.slice(position);
  }

  private hideLiterals(entry: ServerEntry, mustHide: (literal: Literal) => boolean): ServerEntry {
    return mapTemplates(entry, (template, path) => {
      const key = keyAt(entry, path) || String(path[0]);
      return mapLiterals(template, (text, isWhole) =>
        mustHide({ text, isWhole, key, path }) ? this.hideValue(key, text.replaceAll('$${', '${')) : text,
      );
    });
  }
}

function isDoubtful({ text, isWhole, key, path: [field] }: Literal): boolean {
  const isPair = field === 'env' || field === 'headers';
  return isPair && (isWhole || text.length >= TELLING_LENGTH) && !isPlainTemplate(key, text);
}

/** Changes each run of text between references, and each default of a host variable. */
function mapLiterals(template: string, change: (literal: string, isWhole: boolean) => string): string {
  let result = '';
  let literal = '';
  const changed = (): string => literal && change(literal, literal === template);
  for (const part of parseTemplate(template)) {
    if (part.kind === 'text' || part.kind === 'unknown') {
      literal += part.source;
      continue;
    }
    const fallback = part.kind === 'env' && part.fallback;
    result += changed();
    result += fallback ? `${part.source.slice(0, -fallback.length - 1)}${mapLiterals(fallback, change)}}` : part.source;
    literal = '';
  }
  return result + changed();
}
