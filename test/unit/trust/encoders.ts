import { encodeHTML } from 'entities';
import fc from 'fast-check';

export type Encode = (text: string) => string;

const hex = (code: number, digits: number) => code.toString(16).padStart(digits, '0');
const units = (text: string) => text.split('').map((unit) => unit.charCodeAt(0));
const bytes = (text: string) => [...Buffer.from(text)];
const code = (character: string) => character.codePointAt(0)!;
const json: Encode = (text) => JSON.stringify(text).slice(1, -1);
const percent: Encode = (text) =>
  bytes(text)
    .map((byte) => `%${hex(byte, 2)}`)
    .join('');
const unicode: Encode = (text) =>
  units(text)
    .map((unit) => `\\u${hex(unit, 4)}`)
    .join('');
const dotNet: Encode = (text) => unicode(text).toUpperCase().replaceAll('\\U', '\\u');
const byteEscapes = (write: (byte: number) => string) => (text: string) => bytes(text).map(write).join('');
const pythonBytes = byteEscapes((byte) => `\\x${hex(byte, 2)}`);

/** Ways to write one character. */
const CHARACTER_ENCODERS: Encode[] = [
  (character) => character,
  json,
  percent,
  (character) => percent(character).toUpperCase(),
  (character) => (character === ' ' ? '+' : encodeURIComponent(character)),
  escape,
  unicode,
  dotNet,
  pythonBytes,
  byteEscapes((byte) => `\\${byte.toString(8).padStart(3, '0')}`),
  (character) => `\\U${hex(code(character), 8)}`,
  (character) => `\\u{${hex(code(character), 1)}}`,
  (character) => `&#${code(character)};`,
  (character) => `&#x${hex(code(character), 1).toUpperCase()};`,
  encodeHTML,
  (character) => (/\w/.test(character) ? character : `\\${character}`),
];

/** Ways to write a whole text, as each language's usual function does. */
export const ENCODERS: Record<string, Encode> = {
  json,
  php: (text) =>
    json(text)
      .replaceAll('/', '\\/')
      .replace(/[^ -~]/g, unicode),
  go: (text) => json(text).replace(/[<>&]/g, unicode),
  gson: (text) => json(text).replace(/[<>&=']/g, unicode),
  dotNet: (text) => text.replaceAll('\\', '\\\\').replace(/[^ -~]|["+<>&'`]/g, dotNet),
  pythonBytes: (text) => text.replace(/['\\]/g, '\\$&').replace(/[^ -~]+/g, pythonBytes),
  pythonQuote: (text) => text.replace(/[^\w.~/-]+/g, (run) => percent(run).toUpperCase()),
  uri: encodeURI,
  uriComponent: encodeURIComponent,
  form: (text) => new URLSearchParams({ q: text }).toString().slice(2),
  html: encodeHTML,
  shell: (text) => text.replaceAll("'", "'\\''"),
  shlex: (text) => text.replaceAll("'", `'"'"'`),
  printf: (text) => text.replace(/[ -,:-@[-^`{-~]/g, '\\$&'),
  csv: (text) => text.replaceAll('"', '""'),
};

const character = fc.oneof(
  { weight: 8, arbitrary: fc.string({ unit: 'grapheme-ascii', minLength: 1, maxLength: 1 }) },
  { weight: 2, arbitrary: fc.constantFrom(...'+/= %&\\"\'') },
  { weight: 1, arbitrary: fc.constantFrom(...'éßØ€ж中😀') },
);

/** It has Q and Z near its ends, and the texts around it have neither, so that a test sees what is left of it. */
export const credentials = fc
  .tuple(
    character,
    fc.constantFrom('', '%41', '\\n', '&amp;'),
    fc.array(character, { minLength: 8, maxLength: 40 }),
    character,
  )
  .map(([first, likeAnEscape, middle, last]) => `${first}Qx${likeAnEscape}${middle.join('')}yZ${last}`.trim());

export const surroundings = fc.string().map((text) => text.replace(/[QZ]/g, ''));

export const mixedPerCharacter = (text: string) =>
  fc
    .tuple(...[...text].map((each) => fc.constantFrom(...CHARACTER_ENCODERS).map((encode) => encode(each))))
    .map((parts) => parts.join(''));
