import * as z from 'zod';
import type { ServerKey } from '../identity';
import { takes } from './protocol';

export interface QuestionOrigin {
  readonly serverKey: ServerKey;
  /** Missing where the server asked by itself, or where it cannot be told which of several requests raised it. */
  readonly caller?: string;
  /** The tool call, by its id in Activity. */
  readonly call?: { readonly id: string; readonly toolName: string };
}

/** As a form holds it: text as typed, also for a number, and choices by their place. `null` is no answer. */
const typed = z.union([z.string(), z.boolean(), z.number().int(), z.array(z.number().int()), z.null()]);
export type Typed = z.infer<typeof typed>;

export interface QuestionField {
  readonly title: string;
  readonly description?: string;
  /** What a value must be, in words. */
  readonly rule?: string;
  readonly required: boolean;
  /** `text` takes several lines. */
  readonly control: 'text' | 'line' | 'checkbox' | 'one' | 'many';
  readonly choices: readonly string[];
  readonly initial: Typed;
}

export type QuestionBody =
  | { readonly kind: 'form'; readonly message: string; readonly fields: readonly QuestionField[] }
  | { readonly kind: 'link'; readonly message: string; readonly url: string; readonly host: string }
  | {
      readonly kind: 'sampling';
      readonly model: string;
      readonly messages: readonly { readonly role: string; readonly text: string }[];
    };

export interface WaitingQuestion extends QuestionOrigin {
  readonly id: string;
  readonly server: string;
  readonly body: QuestionBody;
}

export interface WaitingQuestions {
  /** Oldest first. */
  readonly questions: readonly WaitingQuestion[];
  /** The one that the user last asked to see. `times` grows with each request. */
  readonly wanted?: { readonly id: string; readonly times: number };
}

const reply = z.object({
  /** `always` is a consent that lasts. */
  action: z.enum(['accept', 'always', 'decline', 'cancel']),
  /** One for each field of a form. */
  values: z.array(typed).optional(),
});
export type QuestionReply = z.infer<typeof reply>;

/** Why a reply was not sent, by the place of the field. */
export type Objections = readonly { readonly field: number; readonly message: string }[];

export const questionsMessages = {
  'questions.list': takes(z.object({})).streams<WaitingQuestions>(),
  'questions.reply': takes(reply.extend({ id: z.string() })).returns<Objections>(),
  /** Opens the sidebar at this question, from any page. */
  'questions.show': takes(z.object({ id: z.string() })).returns(),
  'questions.chooseModel': takes(z.object({})).returns(),
};
