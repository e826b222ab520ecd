import { LIMITS } from '../contracts/limits';
import { failure, type PatchbayError } from '../contracts/problem';

export function oversizeMessage(): PatchbayError {
  const mebibytes = LIMITS.messageBytes / 1024 / 1024;
  return failure('protocol', `The server's answer is larger than ${mebibytes} MiB, the limit. Ask for less at a time.`);
}
