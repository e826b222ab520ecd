import type { ListPromptsResult } from '@modelcontextprotocol/client';
import type { Connection, FeatureMethod, FeatureResult, ServerNotification } from '../connection/types';
import { Emitter, type Disposable } from '../contracts/events';
import type { ServerKey } from '../contracts/identity';
import { isRecord } from '../contracts/json';
import { messageOf } from '../contracts/problem';
import type { DocumentFormat, StoredDocument } from '../storage/document';
import { redactJson } from '../trust/redaction';
import { withBinding, type Binding } from './binding';
import type { Registry } from './registry';
import type { ManagedServer } from './server';
import { Subscriptions } from './subscriptions';
import type { Caller, Features } from './types';

interface SavedPrompts {
  readonly approval: string;
  readonly list: ListPromptsResult;
}

const PROMPTS_FORMAT: DocumentFormat<SavedPrompts> = {
  version: 1,
  isValid: (data): data is SavedPrompts => isRecord(data) && isRecord(data.list) && Array.isArray(data.list.prompts),
};

interface Remembered {
  logLevel?: Record<string, unknown>;
  /** The last connection that was brought up to date, and whether there has been one. */
  connection?: WeakRef<Connection>;
  promptsWereListed?: boolean;
}

/** Resources, prompts and completions. What an editor asks of every server at start-up wakes no idle one. */
export class ServerFeatures implements Features {
  private readonly emitter = new Emitter<{ key: ServerKey; notification: ServerNotification }>();
  readonly onNotification = this.emitter.event;
  private readonly subscriptions = new Subscriptions();
  private readonly remembered = new WeakMap<ManagedServer, Remembered>();

  constructor(private readonly registry: Registry) {}

  async request<M extends FeatureMethod>(
    key: ServerKey,
    method: M,
    params: Record<string, unknown>,
    caller: Caller,
  ): Promise<FeatureResult<M>> {
    const server = this.registry.get(key);
    return withBinding(server, caller, `The request ${method} to the server "${server.label}"`, async (binding) => {
      const known = await this.answerWhileIdle(server, binding, method, params);
      if (known) return known as FeatureResult<M>;
      const connection = await binding.connect();
      const result = redactJson(await connection.request(method, params, binding.requestOptions()), server.redact);
      if (method === 'prompts/list' && params.cursor === undefined) {
        await savePrompts(server, { approval: binding.runtime.hash, list: result as ListPromptsResult });
      }
      return result;
    });
  }

  async subscribe(key: ServerKey, uri: string, onUpdate: () => void): Promise<Disposable> {
    const server = this.registry.get(key);
    return withBinding(
      server,
      { name: 'Patchbay' },
      `The subscription on the server "${server.label}"`,
      async (binding) => {
        await binding.connect();
        return this.subscriptions.add(server, uri, onUpdate);
      },
    );
  }

  notified(server: ManagedServer, notification: ServerNotification): void {
    if (notification.method === 'notifications/resources/updated') {
      this.subscriptions.updated(server, notification.params?.uri);
    }
    this.emitter.fire({ key: server.key, notification: redactJson(notification, server.redact) });
  }

  /** A new connection knows nothing of what callers asked of the last one. */
  serverChanged(server: ManagedServer): void {
    this.subscriptions.follow(server);
    const connection = server.runtime?.connection;
    const memory = this.memoryOf(server);
    if (!connection || memory.connection?.deref() === connection) return;
    memory.connection = new WeakRef(connection);
    if (memory.logLevel) connection.request('logging/setLevel', memory.logLevel, {}).catch(() => undefined);
    if (memory.promptsWereListed) this.notified(server, { method: 'notifications/prompts/list_changed' });
    // Saved now, so that the next window need not start the server to learn them.
    if (server.startMode === 'on-demand' && connection.capabilities.prompts) {
      this.request(server.key, 'prompts/list', {}, { name: 'Patchbay' }).catch(() => undefined);
    }
  }

  private async answerWhileIdle(
    server: ManagedServer,
    { runtime }: Binding,
    method: FeatureMethod,
    params: Record<string, unknown>,
  ): Promise<object | undefined> {
    const memory = this.memoryOf(server);
    if (method === 'logging/setLevel') memory.logLevel = params;
    if (method === 'prompts/list') memory.promptsWereListed = true;
    if (runtime.connection) return undefined;
    if (method === 'logging/setLevel') return {};
    if (method !== 'prompts/list' || params.cursor !== undefined) return undefined;
    const saved = await savedPrompts(server)
      .read()
      .catch(() => undefined);
    return saved?.approval === runtime.hash && !saved.list.nextCursor ? saved.list : undefined;
  }

  private memoryOf(server: ManagedServer): Remembered {
    const memory = this.remembered.get(server) ?? {};
    this.remembered.set(server, memory);
    return memory;
  }
}

function savedPrompts({ vault }: ManagedServer): StoredDocument<SavedPrompts> {
  return vault.document('prompts', PROMPTS_FORMAT);
}

async function savePrompts(server: ManagedServer, prompts: SavedPrompts): Promise<void> {
  if (server.removed) return;
  await savedPrompts(server)
    .write(prompts)
    .catch((error: unknown) => server.log.warn(`Its prompts could not be saved: ${messageOf(error)}`));
}
