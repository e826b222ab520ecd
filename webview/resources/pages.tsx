import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Entry, Source } from '../../src/contracts/messages/resources';
import { revealInvisible } from '../../src/contracts/text';
import { copyText, goBack, send, useRequest } from '../shell';
import { CodeBlock, PageHeader, Pending } from '../ui';
import { ArgumentsForm, type Values } from './ArgumentsForm';

interface PageProps {
  readonly source: Source;
  readonly entry: Entry;
}

function Heading({ entry: { title, description } }: Pick<PageProps, 'entry'>): JSX.Element {
  return (
    <>
      <PageHeader title={revealInvisible(title)} onBack={goBack} />
      {description && <p class="prose muted">{revealInvisible(description)}</p>}
    </>
  );
}

export function TemplatePage({ source, entry }: PageProps): JSX.Element {
  const open = (values: Values): void => send('resources.openTemplate', { key: source.key, id: entry.id, values });
  return (
    <>
      <Heading entry={entry} />
      <CodeBlock label="Template" text={entry.id} />
      <ArgumentsForm source={source} kind="template" entry={entry} action="Open" onSubmit={open} />
    </>
  );
}

export function PromptPage({ source, entry }: PageProps): JSX.Element {
  const [asked, setAsked] = useState<{ values: Values; round: number }>();
  const preview = (values: Values): void => setAsked({ values, round: (asked?.round ?? 0) + 1 });
  return (
    <>
      <Heading entry={entry} />
      <ArgumentsForm source={source} kind="prompt" entry={entry} action="Preview" onSubmit={preview} />
      {asked && <Preview key={asked.round} source={source} entry={entry} values={asked.values} />}
    </>
  );
}

function Preview({ source, entry, values }: PageProps & { readonly values: Values }): JSX.Element {
  const { value: messages, problem } = useRequest('resources.previewPrompt', { key: source.key, id: entry.id, values });
  if (!messages) return <Pending problem={problem} />;
  return (
    <section class="stack" aria-label="Preview">
      {messages.length === 0 && <p class="muted">This prompt has no messages.</p>}
      {messages.map((message, index) => (
        <div key={index} class="prompt-message">
          <h3>{message.role === 'user' ? 'User' : 'Assistant'}</h3>
          {'text' in message ? (
            <CodeBlock label={`Message ${index + 1}`} text={message.text} onCopy={copyText} />
          ) : (
            <img src={message.imageUrl} alt={`Image in message ${index + 1}`} />
          )}
        </div>
      ))}
    </section>
  );
}
