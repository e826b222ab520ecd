import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FolderHints } from '../../src/contracts/layers';
import type { ConfigFileStatus, LayerStatus } from '../../src/contracts/status';
import { revealInvisible } from '../../src/contracts/text';
import { request, send, showFailure } from '../shell';
import { Banner, Button, LinkButton } from '../ui';

export function FileNotices({ scope, layers }: ConfigFileStatus): JSX.Element {
  return (
    <>
      {layers.map((file) => (
        <FileNotice key={file.path + file.name} {...{ scope, layers, file }} />
      ))}
    </>
  );
}

function FileNotice({ scope, layers, file }: ConfigFileStatus & { readonly file: LayerStatus }): JSX.Element | null {
  const { error, misplaced, usingLastGood, awaitsConsent, includedBy, exists, layer } = file;
  if (!error && !misplaced && (layer !== 'included' || file.serverCount > 0)) return null;
  const scopeId = scope.id;
  const name = revealInvisible(file.name);
  const owner = layers.findLast(({ path }) => path === includedBy?.path);
  const shown = owner && (awaitsConsent || !exists) ? owner : file;
  const actions = (
    <>
      {awaitsConsent && (
        <Button context={name} onClick={() => send('layers.consent', { scopeId, location: awaitsConsent })}>
          Allow Reading
        </Button>
      )}
      <Button secondary={Boolean(awaitsConsent)} onClick={() => send('layers.open', { scopeId, path: shown.path })}>
        Open {shown.layer === 'included' ? 'the File' : shown.name}
      </Button>
      {includedBy && owner?.layer === 'personal' && (
        <LinkButton onClick={() => send('layers.stopIncluding', { scopeId, item: includedBy.as })}>
          Stop Including
        </LinkButton>
      )}
    </>
  );
  if (misplaced) {
    return (
      <Banner severity="warning" actions={actions}>
        <strong>
          {name} ({scope.name}) has entries that are not used
        </strong>
        <p>{revealInvisible(misplaced.message)}</p>
      </Banner>
    );
  }
  if (!error) {
    return (
      <Banner severity="info" actions={actions}>
        {name} ({scope.name}) is included, and has no server.
      </Banner>
    );
  }
  if (awaitsConsent) {
    return (
      <Banner severity="warning" actions={actions}>
        <strong>Read a file outside {scope.folder === undefined ? 'the workspace' : scope.name}?</strong>
        <p>
          {owner?.name} includes <code>{revealInvisible(awaitsConsent)}</code>. Its servers would still wait for your
          approval, and {owner?.name} can change where their keys go.
        </p>
      </Banner>
    );
  }
  return (
    <Banner severity="error" actions={actions}>
      <strong>
        {name} ({scope.name}) cannot be read
      </strong>
      <p>{revealInvisible(error.message)}</p>
      <p>{usingLastGood ? 'The last good configuration keeps running.' : 'Its servers wait until it is fixed.'}</p>
    </Banner>
  );
}

export function PersonalInGit({ scope, personalInGit }: FolderHints): JSX.Element | null {
  const [isMended, setMended] = useState(false);
  if (!personalInGit || isMended) return null;
  const mend = (): void =>
    void request('layers.keepOutOfGit', { scopeId: scope.id }).then(() => setMended(true), showFailure);
  return personalInGit === 'tracked' ? (
    <Banner severity="warning">
      Git tracks mcp.local.json ({scope.name}), so it may not be yours, and your choices would be committed. Run{' '}
      <code>git rm --cached .patchbay/mcp.local.json</code>
    </Banner>
  ) : (
    <Banner severity="warning" actions={<Button onClick={mend}>Keep It Out of Git</Button>}>
      mcp.local.json ({scope.name}) is personal, and git does not ignore it yet.
    </Banner>
  );
}
