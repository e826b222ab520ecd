import assert from 'node:assert/strict';
import type { Typed } from '../../../src/contracts/messages/questions';
import { fieldsOf } from '../../../src/workspace/questions/form';
import { readForm, showForm } from '../../../src/workspace/questions/shownForm';

describe("a question's form", () => {
  const fields = (properties: any, required?: string[]) => fieldsOf({ type: 'object', properties, required });
  const tags = { type: 'array', items: { enum: ['a', 'b'] } };

  /** The value that is sent, or the objection. */
  async function read(schema: object, typed: Typed, required: string[] = []) {
    const verdict = await readForm(fields({ it: schema }, required), [typed]);
    return 'answer' in verdict ? verdict.answer.it : verdict.objections[0]!.message;
  }

  it('sends its defaults untouched, and nothing for the other fields', async () => {
    const defaults = { text: 'a\nb', zero: 0, off: false, empty: '', many: ['b'] };
    const form = fields({
      text: { type: 'string', default: defaults.text },
      zero: { type: 'number', default: 0 },
      off: { type: 'boolean', default: false },
      empty: { type: 'string', enum: ['x', ''], default: '' },
      many: { ...tags, default: ['b'] },
      flag: { type: 'boolean' },
      mail: { type: 'string', format: 'email' },
      none: tags,
      unfit: { type: 'integer', minimum: 1, maximum: 5, default: 9 },
    });
    const shown = await showForm(form);
    assert.deepEqual(
      shown.map(({ control }) => control),
      ['text', 'line', 'checkbox', 'one', 'many', 'one', 'line', 'many', 'line'],
    );
    assert.equal(shown.at(-1)!.rule, 'A whole number, 1 to 5.');
    const initial = shown.map((field) => field.initial);
    assert.deepEqual(await readForm(form, initial), { answer: defaults });
  });

  it('never sends a default that the user has cleared', async () => {
    assert.equal(await read({ type: 'string', default: 'x' }, ''), '');
    assert.deepEqual(await read({ ...tags, default: ['a'] }, []), []);
    assert.equal(await read({ type: 'number', default: 1 }, ''), 'it must be a number.');
  });

  it('reads numbers and formats without the spaces around them, and text as it is', async () => {
    assert.equal(await read({ type: 'number' }, ' -1.5e2 '), -150);
    assert.equal(await read({ type: 'string', format: 'date' }, '2026-01-31 '), '2026-01-31');
    assert.equal(await read({ type: 'string' }, ' a\n'), ' a\n');
    assert.equal(await read({ type: 'boolean' }, 1), false);
  });

  it('says what does not fit', async () => {
    assert.equal(await read({ type: 'number' }, '0x10'), 'it must be a number.');
    assert.equal(await read({ type: 'integer' }, '1.5'), 'it must be a whole number.');
    assert.equal(await read({ type: 'string', format: 'email' }, 'ada'), 'it must be an email address.');
    assert.equal(await read({ type: 'boolean' }, null, ['it']), 'it is required.');
    assert.equal(await read({ ...tags, minItems: 1 }, [], ['it']), 'it must have at least 1 choice.');
  });
});
