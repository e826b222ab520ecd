// Makes a signing key, and signs a catalog with it. docs/catalog.md describes the format.
import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { require as requireTypeScript } from 'tsx/cjs/api';
import { main } from './lib/project.mjs';

const { catalogSchema } = requireTypeScript('../src/contracts/catalog.ts', import.meta.url);
const { firstIssue, judgeEntries } = requireTypeScript('../src/catalog/sources/entries.ts', import.meta.url);
const { publicKeyText, sealCatalog } = requireTypeScript('../src/catalog/sources/envelope.ts', import.meta.url);

const USAGE = `Usage:
  npm run sign-catalog -- --new-key KEY.pem
  npm run sign-catalog -- CATALOG.json --key KEY.pem --out SIGNED.json [--days 90] [--sequence N]`;
const DEFAULT_DAYS = 90;
const DAY_MS = 86_400_000;

async function makeKey(path) {
  const { privateKey } = generateKeyPairSync('ed25519');
  await writeFile(path, privateKey.export({ format: 'pem', type: 'pkcs8' }), { mode: 0o600, flag: 'wx' });
  console.log(`Wrote the private key to ${path}. Keep it secret.\nPublic key: ${publicKeyText(privateKey)}`);
}

async function readAs(what, path, parse) {
  try {
    return parse(await readFile(path, 'utf8'));
  } catch (error) {
    throw new Error(`${path} could not be read as ${what}: ${error.message}`, { cause: error });
  }
}

async function signCatalog(path, { key, out, days, sequence }) {
  if ([path, key].some((input) => resolve(input) === resolve(out))) throw new Error('--out must be a file of its own.');
  if (days !== undefined && !(Number(days) > 0 && Number(days) <= 3650)) throw new Error('--days takes 1 to 3650.');
  const privateKey = await readAs('a private key', key, createPrivateKey);
  if (privateKey.asymmetricKeyType !== 'ed25519')
    throw new Error(`${key} is not an Ed25519 key. Make one with --new-key.`);
  const draft = await readAs('JSON', path, JSON.parse);

  const { data: catalog, error } = catalogSchema.safeParse({
    version: 1,
    ...draft,
    // The time rises by itself, so a publisher has no counter to keep.
    sequence: Number(sequence ?? draft?.sequence ?? Date.now()),
    expires: (!days && draft?.expires) || new Date(Date.now() + (days ?? DEFAULT_DAYS) * DAY_MS).toISOString(),
  });
  if (error) throw new Error(`${path} is not a catalog: ${firstIssue(error)}`);
  if (Date.parse(catalog.expires) <= Date.now()) throw new Error(`${path} has expired already. Pass --days.`);
  const { problems } = await judgeEntries(catalog.entries);
  if (problems.length > 0) throw new Error(['Nothing was signed.', ...problems].join('\n'));

  await writeFile(out, `${JSON.stringify(sealCatalog(catalog, privateKey))}\n`);
  console.log(`Wrote ${out}: sequence ${catalog.sequence}, expires ${catalog.expires}.`);
  console.log(`Public key: ${publicKeyText(privateKey)}`);
}

await main(async () => {
  const options = Object.fromEntries(
    ['new-key', 'key', 'out', 'days', 'sequence'].map((name) => [name, { type: 'string' }]),
  );
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  // npm runs a script in the project's folder, and the paths are meant from where the user is.
  if (process.env.npm_lifecycle_event === 'sign-catalog') process.chdir(process.env.INIT_CWD);
  if (values['new-key']) await makeKey(values['new-key']);
  else if (positionals.length === 1 && values.key && values.out) await signCatalog(positionals[0], values);
  else throw new Error(USAGE);
});
