import assert from 'node:assert/strict';
import { parseDocument } from '../../../src/config/document';
import { parseImport } from '../../../src/config/import';
import { DIALECTS } from '../../../src/export/dialects';
import { translateServers } from '../../../src/export/translate';

const dev = {
  watch: ['src/**/*.{ts,js}', '!**/*.test.ts'],
  debug: { type: 'debugpy', debugpyPath: '.venv/bin/debugpy' },
};

function imported(file: object) {
  const { drafts, servers } = parseImport(JSON.stringify(file));
  return { entry: drafts[0]!.entry, notes: servers[0]!.notes };
}

function exported(client: 'vscode' | 'cursor', a: object) {
  const source = [...parseDocument(JSON.stringify({ version: 3, mcpServers: { a } })).servers.values()];
  const { entry, losses } = translateServers(source, DIALECTS[client])[0]!;
  return [entry?.dev, losses.map(({ message }) => message).join()];
}

describe('`dev` in other clients', () => {
  it("comes from VS Code's file as it is, and goes back", () => {
    const { entry, notes } = imported({ servers: { a: { type: 'stdio', command: 'python', dev } } });
    assert.deepEqual([entry, notes], [{ command: 'python', dev }, []]);
    assert.deepEqual(exported('vscode', entry), [dev, '']);
  });

  it('costs no server when a part of it cannot be read', () => {
    const { entry, notes } = imported({ servers: { a: { command: 'a', dev: { watch: 'x', debug: { type: 'go' } } } } });
    assert.deepEqual(entry.dev, { watch: 'x' });
    assert.match(notes.join(), /cannot read "dev.debug"/);
    assert.deepEqual(imported({ servers: { a: { command: 'a', dev: true } } }).entry, { command: 'a' });
  });

  it('keeps watching its own project when it is saved elsewhere', () => {
    const { entry } = imported({ projects: { '/app': { mcpServers: { a: { command: 'a', dev } } } } });
    assert.deepEqual(entry.dev?.watch, ['/app/src/**/*.{ts,js}', '!/app/**/*.test.ts']);
  });

  it('is written as VS Code can read it, and what is lost is said', () => {
    const remote = { url: 'http://localhost:1/', dev: { ...dev, watch: '${workspaceFolder}/src/**' } };
    assert.deepEqual(exported('vscode', remote), [{ watch: 'src/**' }, '']);
    assert.match(
      String(exported('vscode', { command: 'a', dev: { watch: '../x/*' } })[1]),
      /only globs from the folder/,
    );
    assert.match(String(exported('cursor', { command: 'a', dev })[1]), /cannot express "dev"/);
  });
});
