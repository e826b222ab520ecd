import { credentialsInArguments } from '../../config/nestedCredentials';
import { yieldIfDue } from '../../contracts/async';
import { CREDENTIAL_SHAPE } from '../../contracts/credentials';
import { isRecord } from '../../contracts/json';
import { MASK, Redactor, redactJson, type ServerMasks } from '../../trust/redaction';
import { maskMembers } from '../../trust/redaction/members';
import { idOf, type Credential } from '../../trust/redaction/redactor';

const SHAPES = new RegExp(CREDENTIAL_SHAPE, 'g');
/** How many credentials of earlier entries stay masked in later ones. */
const REMEMBERED = 200;

/** Masks a trace's entries, one after another: what Patchbay knows, and what a key or a shape gives away. */
export class Masker {
  private readonly redactor = new Redactor();
  /** Oldest first. */
  private readonly seen = new Map<string, Credential>();

  constructor(private readonly masks: ServerMasks) {}

  async mask(body: unknown, secrets: readonly string[] = []): Promise<unknown> {
    const known = redactJson(await this.maskAcrossBlocks(body), this.masks.redactDiagnostics);
    await yieldIfDue();
    const found = credentialsInArguments({ '': known });
    for (const credential of [...secrets, ...found]) {
      await yieldIfDue();
      if (!this.seen.delete(idOf(credential))) this.redactor.add(credential);
      this.seen.set(idOf(credential), credential);
    }
    await yieldIfDue();
    const values = new Set(found.map(({ value }) => value));
    const masked = redactJson(values.size > 0 ? maskMembers(known, values) : known, (text) =>
      this.redactor.redact(text).replace(SHAPES, MASK),
    );
    for (const [id, oldest] of this.seen) {
      if (this.seen.size <= REMEMBERED) break;
      await yieldIfDue();
      this.seen.delete(id);
      this.redactor.delete(oldest);
    }
    return masked;
  }

  /** A result may have half of a credential in one block, and the rest in the next. */
  private async maskAcrossBlocks(body: unknown): Promise<unknown> {
    if (!isRecord(body) || !isRecord(body.result)) return body;
    const hasBlocks = Object.values(body.result).some((member) => Array.isArray(member) && member.length > 1);
    return hasBlocks ? { ...body, result: await this.masks.forCall().redactResult(body.result) } : body;
  }
}
