import type { JSX } from 'preact';
import type { CatalogRow } from '../../src/contracts/catalog';
import { revealInvisible } from '../../src/contracts/text';
import { navigate, send } from '../shell';
import { Icon, ProgressRing } from '../ui';

interface Action {
  readonly label: string;
  readonly icon: string;
  readonly run?: () => void;
}

/** One element from + through Cancel to the finished install, so that it keeps the keyboard's focus. */
export function InstallButton({ row, scopeId }: { readonly row: CatalogRow; readonly scopeId?: string }): JSX.Element {
  const { label, icon, run } = actionOf(row, scopeId);
  return (
    <button
      type="button"
      class="icon-button install-button"
      title={label}
      aria-label={label}
      aria-disabled={!run}
      // The second click of a double click, or a held key, would cancel what the first began.
      onClick={({ detail }) => detail <= 1 && run?.()}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
    >
      {row.job && <ProgressRing />}
      <Icon name={icon} />
    </button>
  );
}

function actionOf({ ref, entry, job, installed }: CatalogRow, scopeId: string | undefined): Action {
  const name = revealInvisible(entry.name);
  if (job?.step.stage === 'rolling-back') return { label: `Undoing the ${job.kind} of ${name}`, icon: 'close' };
  if (job) {
    return {
      label: `Cancel the ${job.kind} of ${name}`,
      icon: 'close',
      run: () => send('catalog.cancel', { jobId: job.id }),
    };
  }
  if (installed) {
    const run = (): void => navigate({ view: 'servers', serverKey: installed.key });
    return { label: `Show ${name} in Servers`, icon: 'arrow-right', run };
  }
  return { label: `Install ${name}`, icon: 'add', run: () => send('catalog.install', { ref, scopeId }) };
}
