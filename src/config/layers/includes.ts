import { Emitter, type Disposable } from '../../contracts/events';
import { canonicalJson } from '../../contracts/json';
import type { Runner } from '../../contracts/layers';
import { LIMITS } from '../../contracts/limits';
import { failure, messageOf } from '../../contracts/problem';
import type { LayerStatus } from '../../contracts/status';
import type { Stored } from '../../contracts/stored';
import { clip } from '../../contracts/text';
import type { StoredDocument } from '../../storage/document';
import { watchFile } from '../watch';
import type { IncludedFile, IncludePlace } from './includedFile';

type Choices = Stored<'includeChoices'>;
const NO_CHOICES: Choices = { readable: [], runners: [] };

export interface IncludeOptions extends IncludePlace {
  /** Outside the workspace, so that no file can choose. Without it, nothing outside the folder is read. */
  readonly choices?: StoredDocument<'includeChoices'>;
  /** Whether the editor runs this other client's file too: the folder's, or else the user's. */
  readonly editorAlsoRuns?: (client: string, isInFolder: boolean) => boolean;
}

interface Included {
  readonly file: IncludedFile;
  readonly by: NonNullable<LayerStatus['includedBy']>;
}

/** The files that one scope includes, and what the user has chosen about them. */
export class Includes implements Disposable {
  files: readonly Included[] = [];
  /** The items of `include` that name no file. */
  refused: readonly LayerStatus[] = [];
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private choices = NO_CHOICES;
  private watcher?: Disposable;
  private isDisposed = false;

  constructor(readonly options: IncludeOptions) {}

  /** Opens the files that these items name, each once, and closes the others. */
  async follow(items: readonly { readonly path: string; readonly item: unknown }[]): Promise<void> {
    if (items.length + this.files.length + this.refused.length === 0) return;
    const { IncludedFile, includedPath } = await import('./includedFile');
    const open = (path: string): IncludedFile => {
      const file = new IncludedFile(path, this.options, (location) => this.choices.readable.includes(location));
      file.onDidChange(() => this.changes.fire());
      return file;
    };
    const before = new Map(this.files.map(({ file }) => [file.path, file]));
    const files = new Map<string, Included>();
    const refused: LayerStatus[] = [];
    for (const [at, { path: owner, item }] of (this.isDisposed ? [] : items)
      .slice(0, LIMITS.configIncludes + 1)
      .entries()) {
      const by = { path: owner, as: typeof item === 'string' ? item : canonicalJson(item) };
      try {
        if (at === LIMITS.configIncludes)
          throw failure('config', `At most ${LIMITS.configIncludes} files can be included. Remove some.`);
        const path = includedPath(item, this.options);
        if (items.some((each) => each.path === path)) throw failure('config', 'It is read anyway. Do not include it.');
        if (!files.has(path)) files.set(path, { file: before.get(path) ?? open(path), by });
      } catch (error) {
        refused.push({
          ...{ layer: 'included', path: owner, name: clip(by.as, 80), includedBy: by },
          ...{ exists: false, error: { message: messageOf(error) }, usingLastGood: false, serverCount: 0 },
        });
      }
    }
    [this.files, this.refused] = [[...files.values()], refused];
    for (const [path, file] of before) if (!files.has(path)) file.dispose();
    if ([...files.keys()].some((path) => !before.has(path))) await this.load();
  }

  async load(): Promise<void> {
    const { choices } = this.options;
    if (this.files.length === 0) return;
    this.watcher ??= choices && watchFile(choices.path, () => void this.load());
    // A damaged record grants nothing, and says what is wrong at the next choice.
    this.choices = (await choices?.read().catch(() => undefined)) ?? NO_CHOICES;
    await Promise.all(this.files.map(({ file }) => file.load()));
    this.changes.fire();
  }

  runnerOf(file: string, client: string): Runner | undefined {
    return this.choices.runners.find((each) => each.file === file && each.client === client)?.runner;
  }

  chooseRunner(file: string, client: string, runner: Runner): Promise<void> {
    return this.choose((choices) => {
      const others = choices.runners.filter((each) => each.file !== file || each.client !== client);
      return { ...choices, runners: [...others, { file, client, runner }] };
    });
  }

  /** Call it only for a click on this `location`. */
  async consent(location: string): Promise<void> {
    if (!this.files.some(({ file }) => file.awaitsConsent === location))
      throw failure('approval', `${location} no longer waits for your consent. Look at the servers again.`);
    await this.choose((choices) => ({ ...choices, readable: [...choices.readable, location] }));
  }

  dispose(): void {
    this.isDisposed = true;
    this.watcher?.dispose();
    this.changes.dispose();
    for (const { file } of this.files) file.dispose();
    this.files = [];
  }

  private async choose(change: (choices: Choices) => Choices): Promise<void> {
    await this.options.choices?.update((choices) => change(choices ?? NO_CHOICES));
  }
}
