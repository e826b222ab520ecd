import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { readToolSearchData } from './corpus';
import { editorVersions } from './editor';
import type { Figure, Row } from './figures';
import { activation } from './rows/activation';
import { agents } from './rows/agents';
import { approval } from './rows/approval';
import { call } from './rows/call';
import { largeResult } from './rows/largeResult';
import { masking } from './rows/masking';
import { onDemand } from './rows/onDemand';
import { ownShare } from './rows/ownShare';
import { sandbox } from './rows/sandbox';
import { scale } from './rows/scale';
import { ranking, search } from './rows/search';
import { start } from './rows/start';
import { watch } from './rows/watch';
import { trace } from './rows/trace';

const ROWS: Record<string, Row> = {
  call,
  'own-share': ownShare,
  start,
  search,
  ranking,
  'on-demand': onDemand,
  activation,
  scale,
  approval,
  masking,
  'large-result': largeResult,
  watch,
  agents,
  sandbox,
  trace,
};

/** `search` has all the figures of `ranking`. */
const USUAL_ROWS = Object.keys(ROWS).filter((name) => name !== 'ranking');

function format({ what, measured, target }: Figure): string {
  return `| ${what} | ${measured} | ${target?.text ?? ''} | ${target ? (target.isMet ? 'met' : '**missed**') : ''} |`;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { 'tool-search': { type: 'string' }, queries: { type: 'string' }, quick: { type: 'boolean' } },
  });
  const unknown = positionals.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown) throw new Error(`There is no row "${unknown}". The rows are ${Object.keys(ROWS).join(', ')}.`);
  const [folder, queries] = [values['tool-search'], values.queries].map(
    (path) => path && resolve(process.env.INIT_CWD ?? '.', path),
  );
  const data = folder ? readToolSearchData(folder, queries) : undefined;
  if (queries && !data) throw new Error('--queries needs the tools that they ask for: pass --tool-search FOLDER too.');
  const repeats = (count: number) => (values.quick ? Math.ceil(count / 10) : count);

  const gigabytes = Math.round(totalmem() / 2 ** 30);
  console.log(
    `${availableParallelism()} cores (${cpus()[0]?.model}), ${gigabytes} GB, load ${loadavg()[0]?.toFixed(1)}\n`,
  );
  console.log('| What | Measured | Target | |\n| --- | --- | --- | --- |');
  for (const name of positionals.length > 0 ? positionals : USUAL_ROWS) {
    try {
      for (const figure of await ROWS[name]!({ data, repeats })) console.log(format(figure));
    } catch (error) {
      console.error(`The row "${name}" failed.`, error);
      process.exitCode = 1;
    }
  }
  console.log(`\n${[...editorVersions].join('\n')}`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
