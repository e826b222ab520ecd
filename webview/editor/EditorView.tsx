import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FieldProblem } from '../../src/contracts/config';
import type { Routes } from '../../src/contracts/messages';
import type { Checked, Draft, OpenedServer, Pair, ServerForm } from '../../src/contracts/messages/editor';
import { problemOf } from '../../src/contracts/problem';
import { revealInvisible } from '../../src/contracts/text';
import { openEntry } from '../servers/ServerNotes';
import { goBack, navigate, request, useRequest } from '../shell';
import { Banner, Button, PageHeader, Pending, Select, Tabs, TextArea, TextField } from '../ui';
import './editor.css';
import { FormFields } from './FormFields';
import { PasteBox, usePaste } from './PasteBox';
import { errorAt, errorsOutside } from './problems';
import { TestPanel, useTest } from './TestPanel';
import { useOpenForm, type OpenForm } from './useOpenForm';

export function EditorView({ serverKey, test = false, addsSandbox = false }: Routes['editor']): JSX.Element {
  const editor = useOpenForm(serverKey, test || addsSandbox);
  const isNew = serverKey === undefined;
  return (
    <div class="view editor">
      <PageHeader
        title={isNew ? 'Add a Server' : `Edit ${revealInvisible(editor?.opened?.form.id ?? 'Server')}`}
        onBack={goBack}
      />
      {editor?.opened ? (
        <Editor
          key={editor.formId}
          editor={editor}
          opened={editor.opened}
          isNew={isNew}
          startsTest={test}
          addsSandbox={addsSandbox}
        />
      ) : (
        <Pending problem={editor?.problem} />
      )}
      {editor?.problem && !isNew && <Button onClick={() => openEntry(serverKey)}>Open mcp.json</Button>}
    </div>
  );
}

interface Props {
  readonly editor: OpenForm;
  readonly opened: OpenedServer;
  readonly isNew: boolean;
  readonly startsTest: boolean;
  readonly addsSandbox: boolean;
}

function Editor({ editor, opened, isNew, startsTest, addsSandbox }: Props): JSX.Element {
  const { formId, setDraft } = editor;
  const draft: Draft = editor.draft ?? { form: opened.form };
  const { form, json } = draft;
  const params = { formId, ...draft };
  const [attempts, setAttempts] = useState(0);
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();
  const test = useTest(formId, draft);
  const paste = usePaste(editor, draft);
  const root = useRef<HTMLDivElement>(null);

  const { value: allProblems = [], loading } = useRequest('editor.check', params, attempts);
  // Nobody wants to be told of a field that they have not reached yet.
  const problems =
    attempts > 0 || json !== undefined ? allProblems : allProblems.filter((each) => !isUnfilled(form, each));

  const change = (fields: Partial<ServerForm>): void =>
    setDraft((current) => ({ ...current, form: { ...current.form, ...fields } }));

  const moveExposed = (): void =>
    change({
      movesExposed: true,
      layer: opened.source?.layer === 'shared' ? 'shared' : form.layer,
      env: form.env.map(unticked),
      headers: form.headers.map(unticked),
    });

  function submit<Value>(ask: () => Promise<Checked<Value>>, onAccepted: (value: Value) => void): void {
    if (isBusy) return;
    setBusy(true);
    setFailure(undefined);
    void ask()
      .then((answer) => (answer.problems ? setAttempts(attempts + 1) : onAccepted(answer.value)))
      .catch((error: unknown) => setFailure(problemOf(error).message))
      .finally(() => setBusy(false));
  }
  const prepareTest = (): void => submit(() => request('editor.prepareTest', params), test.ask);
  const leave = (serverKey?: string): void => {
    editor.close();
    navigate({ view: 'servers', serverKey });
  };
  const save = (): void => submit(() => request('editor.save', params), leave);
  const switchView = (view: string): void => {
    if ((view === 'json') === (json !== undefined)) return;
    submit(
      () => request('editor.convert', params),
      (converted) => setDraft(() => converted),
    );
  };

  useEffect(() => void (startsTest && !editor.draft && prepareTest()), []);
  useEffect(() => {
    if (!addsSandbox) return;
    // A draft has the user's own choice.
    if (!editor.draft) change({ fields: { ...form.fields, sandbox: form.fields.sandbox || true } });
    requestAnimationFrame(() => root.current?.querySelector('.sandbox-fields')?.scrollIntoView());
  }, []);
  const revealedAttempts = useRef(0);
  useEffect(() => {
    if (loading || revealedAttempts.current === attempts) return;
    revealedAttempts.current = attempts;
    root.current?.querySelector<HTMLElement>('.field-invalid > :is(vscode-text-field, vscode-text-area)')?.focus();
  }, [loading, attempts]);

  const entryProblems = problems.filter(({ path }) => path[0] !== 'id');
  const otherErrors = json === undefined ? errorsOutside(form, entryProblems) : undefined;
  return (
    <div ref={root} class="stack editor-fields">
      {opened.isStale && !isBusy && (
        <Banner severity="warning" actions={<Button onClick={editor.reopen}>Load the New Version</Button>}>
          This server has changed in its file since you opened it, and will not be overwritten.
        </Banner>
      )}
      {editor.isResumed && !opened.isStale && (
        <Banner
          severity="info"
          actions={
            <Button secondary onClick={editor.reopen}>
              Discard Changes
            </Button>
          }
        >
          These are your unsaved changes from earlier.
        </Banner>
      )}
      {opened.exposed.length > 0 && (
        <Banner
          severity="info"
          actions={
            !form.movesExposed &&
            opened.source?.layer !== 'included' && (
              <Button secondary onClick={moveExposed}>
                Move to Secret Storage
              </Button>
            )
          }
        >
          {revealInvisible(opened.source?.name ?? '')} has what may be a credential in plain text, in{' '}
          {revealInvisible(opened.exposed.join(', '))}.{' '}
          {form.movesExposed ? 'Saving moves it to secret storage.' : 'It is hidden here, and stays in the file.'}
        </Banner>
      )}
      <PasteBox paste={paste} autoFocus={isNew && !editor.draft} />
      <TextField
        label="Name"
        value={form.id}
        error={errorAt(problems, 'id')}
        onInput={(id) => change({ id })}
        onEnter={save}
      />
      {opened.places.length > 1 && (
        <Select
          label="Save in"
          value={String(
            opened.places.findIndex(({ scopeId, layer }) => scopeId === form.scopeId && layer === form.layer),
          )}
          options={opened.places.map(({ label }, index) => ({ value: String(index), label }))}
          hint={saveHint(opened, form)}
          onChange={(index) => {
            const { scopeId, layer } = opened.places[Number(index)] ?? form;
            change({ scopeId, layer });
          }}
        />
      )}
      <Tabs label="Edit as" value={json === undefined ? 'form' : 'json'} options={VIEWS} onChange={switchView} />
      {json === undefined ? (
        <FormFields
          form={form}
          isNew={isNew}
          problems={problems}
          onChange={change}
          onPaste={paste.fill}
          onEnter={save}
        />
      ) : (
        <TextArea
          label="Server JSON"
          hideLabel
          mono
          rows={Math.min(json.split('\n').length + 4, 24)}
          value={json}
          error={entryProblems.map(({ message }) => message).join('\n')}
          hint="Credentials move to secret storage. Leaving out env or headers keeps them, an empty value keeps its value, and a key left out is removed."
          onInput={(text) => setDraft((current) => ({ ...current, json: text }))}
        />
      )}
      {otherErrors && <Banner severity="error">{otherErrors}</Banner>}
      <div class="actions editor-actions">
        {failure && <Banner severity="error">{failure}</Banner>}
        <Button onClick={save}>Save</Button>
        <Button secondary onClick={prepareTest}>
          Test
        </Button>
        <Button secondary onClick={() => leave()}>
          Cancel
        </Button>
      </div>
      <TestPanel test={test} />
    </div>
  );
}

const VIEWS = [
  { value: 'form', label: 'Form' },
  { value: 'json', label: 'JSON' },
];

function saveHint({ source }: OpenedServer, { layer }: ServerForm): string | undefined {
  if (!source || source.layer === layer) return undefined;
  if (source.layer === 'personal') return 'The whole server moves to the file that your team shares.';
  const whom = layer === 'personal' ? 'for you alone' : 'for your team';
  return `Only what you change is saved, ${whom}. ${revealInvisible(source.name)} stays as it is.`;
}

function unticked(pair: Pair): Pair {
  return pair.secret === 'in-file' ? { ...pair, plain: false } : pair;
}

function isUnfilled({ id }: ServerForm, { path }: FieldProblem): boolean {
  return path.length === 0 || path.at(-1) === '' || (path[0] === 'id' && id === '');
}
