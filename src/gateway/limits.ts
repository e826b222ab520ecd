const MINUTE_MS = 60_000;

export const GATEWAY_LIMITS = {
  /** Of one server's resources, templates or prompts. */
  listItems: 10_000,
  instructionCharacters: 20_000,
  logCharacters: 10_000,
  completionValues: 100,
  /** For one client. */
  subscriptions: 1_000,
  /** Waiting for a client that is not reading them. */
  queuedNotifications: 100,
  /** Without a request or an open stream. */
  sessionIdleMs: 30 * MINUTE_MS,
  /** For a human to answer a server's question. */
  answerMs: 10 * MINUTE_MS,
} as const;
