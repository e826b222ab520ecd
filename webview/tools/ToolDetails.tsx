import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';
import type { Parameter } from '../../src/contracts/messages/tools';
import { clip, revealInvisible } from '../../src/contracts/text';
import { PERMISSION_WORDS } from '../../src/contracts/tools';
import { copyText, runCommand, useLive } from '../shell';
import { CodeBlock, Disclosure, Fact, Facts, LinkButton, PagedList, Pending } from '../ui';
import { Description } from './Description';

export function ToolDetails({ serverKey, toolName }: Routes['try']): JSX.Element {
  const { value: tool, problem } = useLive('tools.detail', { serverKey, toolName });
  if (!tool) return <Pending problem={problem} />;
  return (
    <>
      <Description text={tool.description} />
      {tool.parameters.length === 0 ? (
        <p class="muted small">No parameters.</p>
      ) : (
        <PagedList label="Parameters" items={tool.parameters} itemKey={({ name }) => name}>
          {(parameter) => <ParameterRow parameter={parameter} />}
        </PagedList>
      )}
      <Facts>
        <Fact name="Full name">
          <code>{tool.name}</code>
        </Fact>
        <Fact name="Permission">
          <LinkButton onClick={() => runCommand('patchbay.setPermission', serverKey, toolName)}>
            {PERMISSION_WORDS[tool.permission]}
          </LinkButton>
        </Fact>
        {tool.claims.length > 0 && <Fact name="Server claims">{tool.claims.join(', ')}</Fact>}
        {tool.notes.length > 0 && <Fact name="Adjusted">{revealInvisible(tool.notes.join(' '))}</Fact>}
      </Facts>
      <Disclosure title="Input schema">
        <CodeBlock label="Input schema" text={tool.inputSchema} onCopy={copyText} />
      </Disclosure>
    </>
  );
}

function ParameterRow({ parameter }: { parameter: Parameter }): JSX.Element {
  const { name, type, required, description, choices } = parameter;
  const facts = [
    choices ? clip(choices.join(' | '), 200) : type,
    required && 'required',
    parameter.default && `default ${parameter.default}`,
  ];
  return (
    <div class="parameter small">
      <code>{revealInvisible(name)}</code>{' '}
      <span class="muted">{revealInvisible(facts.filter(Boolean).join(', '))}</span>
      {description && <p>{revealInvisible(description)}</p>}
    </div>
  );
}
