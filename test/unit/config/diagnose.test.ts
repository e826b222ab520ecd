import assert from 'node:assert/strict';
import { tmpdir } from 'node:os';
import { diagnose, editFor } from '../../../src/config/diagnose';
import type { TextFix } from '../../../src/config/findings';

const surroundings = {
  context: { folder: tmpdir(), base: tmpdir(), home: tmpdir(), env: { SET: 'x' } },
  isSecretSet: (_id: string, name: string) => name === 'stored',
};
const around = (entry: string) => `{ "version": 3, "mcpServers": { "a": ${entry} } }`;

describe('diagnose', () => {
  /** `«»` marks what each finding must cover. */
  const cases: [code: string, text: string, message?: RegExp][] = [
    ['unreadable', '{ "version": 3 «"mcpServers"»: {} }', /comma/],
    ['invalid', around('{ "url": «"ftp://a"» }')],
    ['invalid', around('{ "serverUrl": «"ftp://a"» }')],
    ['invalid', around('{ "command": "x", "args": ["a", «{}»] }')],
    ['invalid', around('{ "command": "x", "env": { «"A B"»: "" } }')],
    ['invalid', '{ "mcpServers": { «"a"»: {} } }', /needs a "command"/],
    ['duplicate-key', '{ "mcpServers": { «"a"»: { "command": "x" }, «"a"»: { "command": "y" } } }'],
    ['duplicate-key', around('{ "command": "x", "env": { «"A"»: "1", «"A"»: "2" } }')],
    ['unknown-key', around('{ "command": "x", «"evn"»: {}, "_comment": "" }'), /Did you mean "env"/],
    ['unknown-key', around('{ "command": "x", "timeouts": { «"callSecond"»: 1 } }'), /"callSeconds"/],
    ['unknown-key', around('{ "command": "x", «"timeout"»: 60 }'), /differ on its unit/],
    ['unknown-key', around('{ "command": "x", «"autoApprove"»: [] }'), /cannot grant rights/],
    ['unknown-key', '{ "mcpServers": {}, «"b"»: { "command": "x" } }', /"b" stands outside "mcpServers"/],
    ['unknown-key', around('{ "command": "x", «"b"»: { "command": "y" } }'), /"b" stands inside the server "a"/],
    ['no-effect', around('{ "command": "x", «"headers"»: {} }')],
    ['spelling', '{ «"servers"»: { "a": { «"type"»: "stdio", «"command"»: "x y" } } }'],
    ['unresolved', around('{ "command": "x", "args": ["${SET}/«${env:UNSET}»", "$${env:UNSET}"] }')],
    ['unresolved', around('{ "command": "x", "envFile": «"no-such.env"» }'), /does not exist/],
    ['missing-secret', around('{ "command": "x", "env": { "A": "${secret:stored}«${secret:other}»" } }')],
    ['unpinned', around('{ "command": "cmd", "args": ["/c", "npx", "-y", "«@a/b@latest»"] }')],
    ['unpinned', around('{ "command": "uvx", "args": ["--python", "3.12", "«a»"] }')],
    ['unpinned', around('{ "command": "docker", "args": ["run", "-i", "-e", "A", "«mcp/a»"] }')],
    ['none', around('{ "command": "npx", "args": ["-y", "@a/b@1.2.3", "other"] }')],
    ['none', around('{ "command": "uvx", "args": ["--from", "a==1.0", "a"] }')],
    ['plaintext-credential', around('{ "url": "https://a", "headers": { "Authorization": "Bearer «hidden\\"1»" } }')],
    ['cleartext-http', around('{ "url": «"http://a.test"», "headers": { "X-Api-Key": "${SET}" } }')],
    ['none', around('{ "url": "http://127.0.0.1:1", "headers": { "X-Api-Key": "${secret:stored}" } }')],
    ['none', around('{ "url": "http://a.test", "headers": { "Accept": "${SET}" } }')],
  ];
  it('offers to set the version only where that is the fault', async () => {
    const text = '{ "mcpServers": { "a": { "command": "x", "protocol": "auto" }, "b": { "command": 1 } } }';
    const fixes = (await diagnose(text, surroundings)).map(({ fix }) => fix?.kind);
    assert.deepEqual(fixes, ['set-version', undefined]);
  });

  for (const [code, marked, message = /./] of cases) {
    it(`${code}: ${marked}`, async () => {
      const text = marked.replace(/[«»]/g, '');
      const findings = (await diagnose(text, surroundings)).filter(
        (each) => code !== 'invalid' || each.code !== 'spelling',
      );
      const covered = findings.reduceRight(
        (all, { span: { offset, length } }) =>
          `${all.slice(0, offset)}«${all.slice(offset, offset + length)}»${all.slice(offset + length)}`,
        text,
      );
      assert.equal(covered, marked);
      for (const finding of findings) {
        assert.equal(finding.code, code);
        assert.match(finding.message, message);
        assert.doesNotMatch(finding.message, /hidden/);
      }
    });
  }

  it('offers fixes that lead to a clean file', async () => {
    let text =
      '{ "servers": { "a": { "type": "sse", "serverUrl": "http://a", /* c */ "disabled": true, "protocol": "auto", "strat": "eager" } } }';
    for (let [finding] = await diagnose(text, surroundings); finding; [finding] = await diagnose(text, surroundings)) {
      const { offset, length, content } = editFor(text, finding.span, finding.fix as TextFix);
      assert.notEqual(text.slice(offset, offset + length), content);
      text = text.slice(0, offset) + content + text.slice(offset + length);
    }
    assert.equal(
      text,
      around(
        '{ "transport": "sse", "url": "http://a", /* c */ "enabled": false, "protocol": "auto", "start": "eager" }',
      ),
    );
  });
});
