import type { JSX } from 'preact';
import type { QuestionBody, QuestionReply, WaitingQuestion } from '../../src/contracts/messages/questions';
import { revealInvisible } from '../../src/contracts/text';
import { send } from '../shell';
import { Banner, Button, CodeBlock, LinkButton } from '../ui';
import { QuestionForm } from './QuestionForm';
import { shownText } from './shownText';

type Body<Kind> = Extract<QuestionBody, { kind: Kind }>;
type Reply = (action: QuestionReply['action']) => void;

export function QuestionCard({
  question: { id, server, caller, call, body },
  onUnsent,
}: {
  readonly question: WaitingQuestion;
  /** It has gone, with answers that were typed and not sent. */
  readonly onUnsent: () => void;
}): JSX.Element {
  const title = revealInvisible(`${server} asks`);
  const reply: Reply = (action) => send('questions.reply', { id, action });
  const during = call ? `In a call of ${call.toolName} from ${caller}` : caller && `In a request from ${caller}`;
  return (
    <div
      class="card stack question"
      role="group"
      aria-label={title}
      data-question={id}
      tabIndex={-1}
      onClickCapture={ignoreRepeatedPress}
    >
      <div>
        <h3>{title}</h3>
        {during && <p class="muted small">{revealInvisible(during)}</p>}
      </div>
      {body.kind !== 'sampling' && <p class="prose">{shownText(body.message)}</p>}
      {body.kind === 'form' && <QuestionForm id={id} fields={body.fields} onUnsent={onUnsent} />}
      {body.kind === 'link' && <Link {...body} reply={reply} />}
      {body.kind === 'sampling' && <Sampling {...body} reply={reply} />}
    </div>
  );
}

/** The second half of a double click would answer the question that has moved into the first one's place. */
function ignoreRepeatedPress(event: MouseEvent): void {
  if (event.detail > 1 && (event.target as Element).closest('.actions')) event.stopPropagation();
}

function Link({ url, host, reply }: Body<'link'> & { readonly reply: Reply }): JSX.Element {
  return (
    <>
      <p>
        It wants you to open a page on <strong>{host}</strong>.
      </p>
      {host.includes('xn--') && (
        <Banner severity="warning">This host has letters that can imitate another name.</Banner>
      )}
      <CodeBlock label="Address" text={url} />
      <div class="actions">
        <Button onClick={() => reply('accept')}>Open</Button>
        <Button secondary onClick={() => reply('decline')}>
          Decline
        </Button>
        <LinkButton onClick={() => reply('cancel')}>Dismiss</LinkButton>
      </div>
    </>
  );
}

function Sampling({ model, messages, reply }: Body<'sampling'> & { readonly reply: Reply }): JSX.Element {
  return (
    <>
      <p>
        It wants to use the language model <strong>{revealInvisible(model)}</strong>, on your account, and to read its
        reply.
      </p>
      <CodeBlock
        label="Messages for the model"
        text={messages.map(({ role, text }) => `${role}: ${text}`).join('\n\n')}
      />
      <div class="actions">
        <Button onClick={() => reply('accept')}>Allow Once</Button>
        <Button secondary onClick={() => reply('always')}>
          Always Allow
        </Button>
        <Button secondary onClick={() => reply('decline')}>
          Deny
        </Button>
        <LinkButton onClick={() => send('questions.chooseModel', {})}>Change Model</LinkButton>
      </div>
    </>
  );
}
