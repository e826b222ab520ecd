import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { foldPaths } from '../../src/contracts/pathFolds';
import type { ApprovalRequest } from '../../src/contracts/status';
import { send } from '../shell';
import { Banner, Button, Fact, Facts, LinkButton } from '../ui';
import './servers.css';
import { useJustChanged } from './useJustChanged';

/** What will run, and the button that approves exactly that. The children are further buttons. */
export function Approval({
  request,
  action = 'Approve',
  onApprove = () => approve([request]),
  children,
}: {
  readonly request: ApprovalRequest;
  readonly action?: string;
  readonly onApprove?: () => void;
  readonly children?: ComponentChildren;
}): JSX.Element {
  const { label, lead, facts, folds, changes, warnings } = request;
  const [isUnfolded, setUnfolded] = useState(false);
  const justChanged = useJustChanged([request.hash]);
  return (
    <div class="card stack" role="group" aria-label={`Approval of ${label}`}>
      {warnings.map((warning) => (
        <Banner key={warning} severity="warning">
          {warning}
        </Banner>
      ))}
      {changes.length > 0 && <Changes changes={changes} />}
      <p>{lead}</p>
      <Facts>
        {facts.map(({ name, value }, index) => (
          <Fact key={index} name={name}>
            <code class="prose">{isUnfolded ? value : foldPaths(value, folds)}</code>
          </Fact>
        ))}
      </Facts>
      <div class="actions">
        <Button context={label} disabled={justChanged} onClick={onApprove}>
          {action}
        </Button>
        {children}
        {folds.length > 0 && (
          <LinkButton onClick={() => setUnfolded(!isUnfolded)}>
            {isUnfolded ? 'Fold Paths' : 'Show Full Paths'}
          </LinkButton>
        )}
      </div>
    </div>
  );
}

/** For the requests whose facts are on the page, and no others. */
export function ApproveAll({ requests }: { readonly requests: readonly ApprovalRequest[] }): JSX.Element {
  const justChanged = useJustChanged(requests.map(({ hash }) => hash));
  return (
    <Banner
      severity="info"
      actions={
        <Button disabled={justChanged} onClick={() => approve(requests)}>
          Approve All {requests.length}
        </Button>
      }
    >
      {requests.length} servers wait for approval. Check below what each will run or contact.
    </Banner>
  );
}

function Changes({ changes }: Pick<ApprovalRequest, 'changes'>): JSX.Element {
  return (
    <div class="stack approval-changes">
      <h3>Changed since you approved it</h3>
      <Facts>
        {changes.map(({ name, before, after }, index) => (
          <Fact key={index} name={name}>
            {before !== undefined && (
              <del class="mono prose">
                <span class="visually-hidden">was </span>
                {before}
              </del>
            )}
            {after !== undefined && (
              <ins class="mono prose">
                <span class="visually-hidden">is now </span>
                {after}
              </ins>
            )}
          </Fact>
        ))}
      </Facts>
    </div>
  );
}

export function approve(requests: readonly ApprovalRequest[]): void {
  send('servers.approve', { shown: requests.map(({ key, hash }) => ({ key, hash })) });
}
