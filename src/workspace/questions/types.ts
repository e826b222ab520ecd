import type {
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
} from '@modelcontextprotocol/client';
import type { Scope } from '../../contracts/identity';
import type { QuestionOrigin } from '../../contracts/messages/questions';
import type { Redact } from '../../contracts/ports';

export type SamplingConsent = 'always' | 'once' | 'refused';

/** A prompt gets the server's label, and a request that is already redacted and bounded. */
type Prompt<Request, Answer> = (
  server: string,
  request: Request,
  signal: AbortSignal,
  origin: QuestionOrigin,
) => Promise<Answer>;

/** What answering a server needs of the host. A missing member is a capability that is not declared. */
export interface QuestionPrompts {
  readonly elicit?: Prompt<ElicitRequestParams, ElicitResult>;
  readonly confirmSampling?: Prompt<CreateMessageRequestParams, SamplingConsent>;
  readonly sample?: Prompt<CreateMessageRequestParams, CreateMessageResult>;
}

/** A caller's own way to ask. No answer means that it cannot ask this kind of question, and Patchbay's prompt does. */
export type CallerElicit = (question: ElicitRequestParams, signal: AbortSignal) => Promise<ElicitResult | undefined>;

export interface AnswererOptions {
  readonly label: () => string;
  readonly origin: QuestionOrigin;
  readonly prompts: QuestionPrompts | undefined;
  readonly folders: () => readonly Scope[];
  readonly redact: Redact;
  /** The user's lasting consent to this server's use of the host's models. */
  readonly consent: { granted(): boolean; grant(): Promise<void> };
  readonly elicit?: CallerElicit;
}
