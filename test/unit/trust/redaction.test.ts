import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MASK, redactJson, Redactor } from '../../../src/trust/redaction';

function redactorOf(...credentials: string[]) {
  const redactor = new Redactor();
  for (const credential of credentials) redactor.add(credential);
  return redactor.redact;
}

const credential = fc.string({ unit: 'grapheme', minLength: 8, maxLength: 40 }).map((text) => `k9${text}Z7`);
const seeded = { seed: 7, numRuns: 300 };

describe('redaction', () => {
  it('masks a credential in each common spelling, wherever it stands', () => {
    const spellings = [
      (text: string) => text,
      (text: string) => JSON.stringify(text).slice(1, -1),
      (text: string) => JSON.stringify(JSON.stringify(text).slice(1, -1)).slice(1, -1),
      encodeURIComponent,
      (text: string) => new URLSearchParams({ q: text }).toString().slice(2),
      (text: string) => Buffer.from(text).toString('base64'),
      (text: string) => Buffer.from(text).toString('hex'),
    ];
    fc.assert(
      fc.property(
        credential,
        fc.string(),
        fc.string(),
        fc.constantFrom(...spellings),
        (secret, before, after, spell) => {
          const masked = redactorOf(secret)(before + spell(secret) + after);
          assert.ok(masked.includes(MASK) && !masked.includes(spell(secret)));
        },
      ),
      seeded,
    );
  });

  it('masks a credential inside a longer base64 text, at any offset', () => {
    fc.assert(
      fc.property(
        credential,
        fc.string(),
        fc.constantFrom<BufferEncoding>('base64', 'base64url'),
        (secret, before, encoding) => {
          const masked = redactorOf(secret)(Buffer.from(`${before}${secret}!`).toString(encoding));
          assert.ok(masked.includes(MASK));
        },
      ),
      seeded,
    );
  });

  it('leaves a value without the credential as it is', () => {
    const redact = redactorOf('sk-live-0123456789abcdef');
    fc.assert(
      fc.property(fc.jsonValue(), (value) =>
        assert.equal(JSON.stringify(redactJson(value, redact)), JSON.stringify(value)),
      ),
      seeded,
    );
  });

  it('shows no end of credentials that overlap', () => {
    assert.equal(redactorOf('abcdefgh1234', '1234ijklmnop')('<abcdefgh1234ijklmnop>'), `<${MASK}>`);
    assert.equal(redactorOf('abababab')('abababababab'), MASK);
  });

  it('masks the pieces that a server may echo alone', () => {
    const redact = redactorOf(
      'Bearer tok-0123456789',
      `Basic ${Buffer.from('ann:pass-word-77').toString('base64')}`,
      'postgres://app:p%40ss-12345@db/main',
      '-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END KEY-----',
    );
    for (const piece of ['tok-0123456789', 'pass-word-77', 'p@ss-12345', 'hkiG9w0BAQEFAASC']) {
      assert.equal(redact(`got ${piece}.`), `got ${MASK}.`);
    }
  });

  it('never garbles text for a value that looks like ordinary text', () => {
    const text = 'postgres 1 is true, password or not';
    assert.equal(redactorOf('1', 'true', 'postgres', 'password', '')(text), text);
  });

  it('masks keys and numbers, and keeps a blob valid', () => {
    const redact = redactorOf('secret-key-name', '123456789012');
    const blob = Buffer.from('key=secret-key-name').toString('base64');
    assert.deepEqual(redactJson({ 'secret-key-name': [123456789012, 5], file: { uri: 'a:b', blob } }, redact), {
      [MASK]: [MASK, 5],
      file: { uri: 'a:b', blob: Buffer.from(`key=${MASK}`).toString('base64') },
    });
  });

  it('cuts endless nesting, and says so', () => {
    const deep = JSON.parse(`${'['.repeat(5000)}${']'.repeat(5000)}`);
    assert.match(JSON.stringify(redactJson(deep, redactorOf())), /cut: nested/);
  });
});
