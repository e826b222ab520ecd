import { appendFileSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestWindow } from '../support/testWindow';
import { Agents } from './agents';
import { check, print } from './check';
import { canaryIn, leftByAgents, leftByWindow, settledHeap } from './leftovers';
import { Outcomes } from './outcomes';
import { setUpProject } from './project';
import { Random } from './random';
import { startTargets, Transports } from './transports';

const CALLS = 10_000;
const AGENTS = 100;
const WARM_UP = 0.2;
const MOST_HEAP_GROWTH = 0.1;

async function main(seed = 1, scale = 1): Promise<boolean> {
  if (!Number.isInteger(seed) || !(scale > 0)) throw new Error('Usage: npm run soak -- [SEED] [SCALE, such as 0.1]');
  const startedAt = Date.now();
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'patchbay-soak-')));
  const write = (line: string) => appendFileSync(join(root, 'shown.log'), `${line}\n`);
  const log = { info: write, warn: write, error: write };
  const window = new TestWindow(root, { host: { log, serverLog: () => log, showWarning: write } });
  await window.configure();
  const targets = await startTargets();
  const folders = await setUpProject(window, Object.fromEntries(targets.map(({ id, entry }) => [id, entry])));
  const outcomes = new Outcomes(join(root, 'outcomes.jsonl'));
  const transports = new Transports(window, targets, new Random(seed));
  const agents = new Agents(window, folders, outcomes, new Random(seed));
  await agents.listen();

  const runUntil = (part: number) =>
    Promise.all([transports.runUntil(CALLS * scale * part), agents.runUntil(AGENTS * scale * part)]);
  await runUntil(WARM_UP);
  const warmHeap = await settledHeap();
  await runUntil(1);
  const afterAgents = await leftByAgents(window);
  const growth = (await settledHeap()) / warmHeap - 1;

  const { activity } = window.workspace;
  write(JSON.stringify([window.workspace.servers(), activity.records().map(({ id }) => activity.details(id))]));
  agents.stopListening();
  await window.core.dispose();
  const sections = {
    [`${transports.calls} calls over ${targets.length} servers, with ${transports.kills} kills`]:
      await transports.finish(),
    [`${agents.started} agents in ${folders.length} folders, ${agents.killed} of them killed, with ${agents.outages} outages of the window`]:
      [...outcomes.checks(folders), afterAgents],
    [`Seed ${seed}, ${Math.round((Date.now() - startedAt) / 1000)} s`]: [
      leftByWindow(window),
      canaryIn(window),
      check(
        `the heap grew ${(growth * 100).toFixed(1)}% from ${(warmHeap / 2 ** 20).toFixed(1)} MiB after the first ${WARM_UP * 100}% of the run`,
        growth < MOST_HEAP_GROWTH,
      ),
    ],
  };
  for (const [title, checks] of Object.entries(sections)) {
    console.log(title);
    checks.forEach(print);
  }
  const hasPassed = Object.values(sections).every((checks) => checks.every(({ faults }) => faults.length === 0));
  if (hasPassed) await window.dispose();
  else console.log(`The run's files are in ${root}`);
  return hasPassed;
}

void main(...process.argv.slice(2).map(Number)).then((hasPassed) => process.exit(hasPassed ? 0 : 1));
