import type { JSX } from 'preact';
import type { FieldProblem } from '../../src/contracts/config';
import type { ServerForm } from '../../src/contracts/messages/editor';
import { defaultProtocol } from '../../src/contracts/messages/serverForm';
import { Disclosure, Select, TextField } from '../ui';
import { Lines } from './Lines';
import { OAuthFields } from './OAuthFields';
import { Pairs } from './Pairs';
import { errorAt, targetError } from './problems';
import { SandboxFields } from './SandboxFields';

type Fields = ServerForm['fields'];

interface Props {
  readonly form: ServerForm;
  readonly isNew: boolean;
  readonly problems: readonly FieldProblem[];
  readonly onChange: (change: Partial<ServerForm>) => void;
  readonly onPaste: (text: string) => void;
  readonly onEnter: () => void;
}

interface KindProps extends Props {
  readonly setFields: (change: Fields) => void;
}

/** A URL, JSON, or a command with options: more than belongs in one field. */
const WHOLE_SERVER = /^\s*(?:(?:https?|unix|pipe):\/\/|\{|"[^"]*"\s*:)|\s-/;

export function FormFields(props: Props): JSX.Element {
  const { form, isNew, onChange } = props;
  const setFields = (change: Fields): void => onChange({ fields: { ...form.fields, ...change } });
  return (
    <>
      <Select
        label="Type"
        value={form.kind}
        options={[
          { value: 'stdio', label: 'Local command (stdio)' },
          { value: 'remote', label: 'Remote (HTTP)' },
        ]}
        onChange={(kind) => onChange({ kind, fields: isNew ? { ...form.fields, protocol: undefined } : form.fields })}
      />
      {form.kind === 'stdio' ? (
        <StdioFields {...props} setFields={setFields} />
      ) : (
        <RemoteFields {...props} setFields={setFields} />
      )}
    </>
  );
}

function StdioFields(props: KindProps): JSX.Element {
  const { form, problems, onChange, onPaste, onEnter, setFields } = props;
  const { command = '', args, cwd, envFile } = form.fields;
  return (
    <>
      <TextField
        label="Command"
        mono
        placeholder="npx"
        value={command}
        error={targetError(problems, 'command')}
        onInput={(text) => setFields({ command: text })}
        onEnter={onEnter}
        onPaste={(text) => {
          const fillsForm = command === '' && WHOLE_SERVER.test(text);
          if (fillsForm) onPaste(text);
          return fillsForm;
        }}
      />
      <Lines
        label="Arguments"
        hint="One on each line, without quotes."
        minRows={3}
        items={args}
        error={errorAt(problems, 'args')}
        onChange={(list) => setFields({ args: list })}
      />
      <Pairs field="env" pairs={form.env} problems={problems} onChange={(env) => onChange({ env })} />
      <SandboxFields form={form} problems={problems} onChange={(sandbox) => setFields({ sandbox })} />
      <ProtocolField
        {...props}
        hint="Auto starts the command twice: once to ask which revision it speaks, and once to use it."
      />
      <Disclosure title="More options" open={Boolean(cwd ?? envFile)}>
        <PathField {...props} field="cwd" label="Working folder" placeholder="The workspace folder" />
        <PathField {...props} field="envFile" label="Environment file" placeholder=".env" />
        <p class="field-hint">Timeouts, tool lists, watching and debugging are in the JSON view.</p>
      </Disclosure>
    </>
  );
}

function RemoteFields(props: KindProps): JSX.Element {
  const { form, isNew, problems, onChange, onEnter, setFields } = props;
  const { url = '', transport = 'auto', protocol, caFile, oauth } = form.fields;
  return (
    <>
      <TextField
        label="URL"
        mono
        placeholder="https://mcp.example.com/mcp"
        hint="Or a socket: unix:///path#/mcp, pipe:///pipe/name#/mcp"
        value={url}
        error={targetError(problems, 'url')}
        onInput={(text) => setFields({ url: text })}
        onEnter={onEnter}
      />
      <Pairs field="headers" pairs={form.headers} problems={problems} onChange={(headers) => onChange({ headers })} />
      <Select
        label="Transport"
        value={transport}
        options={[
          { value: 'auto', label: 'Auto' },
          { value: 'streamable-http', label: 'Streamable HTTP' },
          { value: 'sse', label: 'SSE' },
        ]}
        onChange={(chosen) =>
          setFields({
            transport: chosen === 'auto' ? undefined : chosen,
            protocol: chosen === 'sse' ? 'legacy' : isNew ? undefined : protocol,
          })
        }
      />
      <ProtocolField {...props} hint="Auto asks the server which revision it speaks." />
      <Disclosure title="More options" open={Boolean(caFile ?? oauth)}>
        <OAuthFields
          oauth={oauth}
          error={errorAt(problems, 'oauth')}
          onChange={(options) => setFields({ oauth: options })}
        />
        <PathField {...props} field="caFile" label="CA file" placeholder="A PEM file to trust" />
        <p class="field-hint">OAuth scopes, timeouts, tool lists and watching are in the JSON view.</p>
      </Disclosure>
    </>
  );
}

function ProtocolField({ form, isNew, setFields, hint }: KindProps & { readonly hint: string }): JSX.Element {
  return (
    <Select
      label="Protocol"
      value={form.fields.protocol ?? (isNew ? defaultProtocol(form) : 'legacy')}
      options={[
        { value: 'legacy', label: 'Legacy' },
        { value: 'auto', label: 'Auto' },
        { value: '2026-07-28', label: '2026-07-28' },
      ]}
      hint={hint}
      onChange={(protocol) => setFields({ protocol })}
    />
  );
}

function PathField({
  field,
  label,
  placeholder,
  form,
  problems,
  setFields,
}: KindProps & {
  readonly field: 'cwd' | 'envFile' | 'caFile';
  readonly label: string;
  readonly placeholder: string;
}): JSX.Element {
  return (
    <TextField
      label={label}
      mono
      placeholder={placeholder}
      value={form.fields[field] ?? ''}
      error={errorAt(problems, field)}
      onInput={(text) => setFields({ [field]: text })}
    />
  );
}
