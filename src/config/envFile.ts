/** `NAME=value`, where the value is in double, single or back quotes, which may span lines, or runs to the line's end. */
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)'|`([^`]*)`|([^\n]*))/gm;

/**
 * The variables of a `.env` file; nothing in it expands. Node's `parseEnv` is not used because its results differ
 * between the releases that editors ship, and it cuts a password at its first `#`.
 */
export function parseEnvFile(text: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [, name = '', double, single, back, bare = ''] of text.replace(/\r\n?/g, '\n').matchAll(ASSIGNMENT)) {
    const unescaped = double?.replaceAll('\\"', '"').replaceAll('\\n', '\n');
    variables.set(name, unescaped ?? single ?? back ?? bare.replace(/(?:^|\s)#.*/, '').trim());
  }
  return variables;
}
