import type { Direction, TraceKind } from '../../contracts/trace';

/** Something that passed between Patchbay and a server or its issuer. Nothing in it is masked yet. */
export interface Traffic {
  readonly kind: TraceKind;
  readonly direction?: Direction;
  /** For what has no JSON-RPC method. */
  readonly title?: string;
  /** JSON, or a text. It may change once `record` has returned. */
  readonly body: unknown;
  readonly bytes?: number;
  readonly status?: number;
  readonly isError?: boolean;
  readonly isProbe?: boolean;
  /** A request `opens` an exchange, and its answer `closes` the one of the same name. */
  readonly opens?: string;
  readonly closes?: string;
  /** Credentials that are left out of the body, and that the other side may repeat. */
  readonly secrets?: readonly string[];
}

export interface Recorder {
  /** Gives the entry's id. */
  record(traffic: Traffic): number;
  noteStatus(id: number, status: number): void;
  isOpen(exchange: string): boolean;
}

/** Asked for each message. It gives nothing while the server is not traced, and then nothing else is done. */
export type Tracer = () => Recorder | undefined;
