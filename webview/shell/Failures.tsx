import type { ComponentChildren, JSX } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { messageOf } from '../../src/contracts/problem';
import { Banner, Button } from '../ui';
import { lastFailure } from './requests';
import { useStore } from './store';

export function LastFailure(): JSX.Element | null {
  const failure = useStore(lastFailure);
  if (!failure) return null;
  return (
    <div class="shell-failure">
      <Banner severity="error" onDismiss={() => lastFailure.set(undefined)}>
        {failure.message}
      </Banner>
    </div>
  );
}

/** A view that throws leaves the rest of the page working. */
export function Guarded({ children }: { readonly children: ComponentChildren }): JSX.Element {
  const [error, retry] = useErrorBoundary() as [unknown, () => void];
  if (!error) return <>{children}</>;
  return (
    <div class="view">
      <Banner severity="error" actions={<Button onClick={retry}>Try Again</Button>}>
        This view could not be shown: {messageOf(error)}
      </Banner>
    </div>
  );
}
