import type { CheckFinding, CheckReport } from '../../contracts/check';
import { count } from '../../contracts/text';

/** A finding as one line, without its severity. */
export function findingLine({ tool, message, places }: CheckFinding): string {
  return `${tool === undefined ? '' : `${tool}: `}${message}${places ? ` At ${places.join(', ')}` : ''}`;
}

export function summaryLine({ server, errors, warnings, tools, tokens }: CheckReport): string {
  const cost = `${count(tools.length, 'tool')}, about ${count(tokens, 'token')}`;
  return `${server}: ${count(errors, 'error')}, ${count(warnings, 'warning')}; ${cost}`;
}
