import type { Event } from './events';

/** The editor's SecretStorage, or one server's part of it. */
export interface SecretStore {
  keys(): Promise<string[]>;
  get(key: string): Promise<string | undefined>;
  store(key: string, value: string): Promise<void>;
  delete(key: string): Promise<void>;
  /** Fires with the key, for changes from other windows too. */
  readonly onDidChange: Event<string>;
}

export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** Masks every known credential in a text. Call it before any cut. */
export type Redact = (text: string) => string;
