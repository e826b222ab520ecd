import { credentialsInArguments } from '../../config/nestedCredentials';
import type { Redact } from '../../contracts/ports';
import { clip } from '../../contracts/text';
import { Redactor } from '../../trust/redaction';
import type { CallDetails } from '../types';
import { textOf } from './denials';

const KEPT_CHARACTERS = 2_000;
/** Well past the cut, so that a credential across it is still seen whole. */
const MASKED_CHARACTERS = 10 * KEPT_CHARACTERS;

/** Why a call failed. This goes to disk, so whatever looks like a credential is masked too, known or not. */
export function causeOf({ problem, result }: Omit<CallDetails, 'arguments'>, redact: Redact): string | undefined {
  if (problem ? problem.kind === 'cancelled' : !result?.isError) return undefined;
  const parts = problem ? [problem.message, (problem.stderr ?? []).join('\n')] : [result ? textOf(result) : ''];
  const [message = '', output = ''] = parts.map((part) => maskShapes(redact(part.slice(0, MASKED_CHARACTERS))));
  return `${clip(message, KEPT_CHARACTERS)}\n${clip(output, KEPT_CHARACTERS)}`.trim() || undefined;
}

function maskShapes(text: string): string {
  const redactor = new Redactor();
  for (const credential of credentialsInArguments({ text })) redactor.add(credential);
  return redactor.redact(text);
}
