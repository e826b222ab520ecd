import type { Connection } from '../connection/types';
import type { Disposable } from '../contracts/events';
import { messageOf } from '../contracts/problem';
import type { Runtime } from './runtime';
import type { ManagedServer } from './server';

interface Subscription {
  readonly listeners: Set<{ readonly onUpdate: () => void }>;
  held?: { readonly runtime: Runtime; readonly hold: Disposable };
  wire?: { readonly connection: Connection; readonly subscribed: Promise<Disposable> };
}

/** One subscription on the wire for each resource, however many callers watch it and however often it reconnects. */
export class Subscriptions {
  private readonly byServer = new WeakMap<ManagedServer, Map<string, Subscription>>();

  async add(server: ManagedServer, uri: string, onUpdate: () => void): Promise<Disposable> {
    const byUri = this.byServer.get(server) ?? new Map<string, Subscription>();
    const subscription = byUri.get(uri) ?? { listeners: new Set() };
    this.byServer.set(server, byUri.set(uri, subscription));
    const listener = { onUpdate };
    subscription.listeners.add(listener);
    const dispose = (): void => {
      if (!subscription.listeners.delete(listener) || subscription.listeners.size > 0) return;
      byUri.delete(uri);
      attach(subscription, uri, undefined);
    };
    attach(subscription, uri, server.runtime);
    try {
      await subscription.wire?.subscribed;
    } catch (error) {
      dispose();
      throw error;
    }
    return { dispose };
  }

  updated(server: ManagedServer, uri: unknown): void {
    const subscription = typeof uri === 'string' ? this.byServer.get(server)?.get(uri) : undefined;
    for (const { onUpdate } of subscription?.listeners ?? []) onUpdate();
  }

  follow(server: ManagedServer): void {
    for (const [uri, subscription] of this.byServer.get(server) ?? []) {
      const before = subscription.wire;
      attach(subscription, uri, server.runtime);
      if (subscription.wire === before) continue;
      // It may have changed while nobody was listening.
      subscription.wire?.subscribed.then(
        () => this.updated(server, uri),
        (error: unknown) => server.log.warn(`A resource no longer updates: ${messageOf(error)}`),
      );
    }
  }
}

function attach(subscription: Subscription, uri: string, runtime: Runtime | undefined): void {
  if (subscription.held?.runtime !== runtime) {
    subscription.held?.hold.dispose();
    subscription.held = runtime && { runtime, hold: runtime.hold() };
    if (runtime?.link.state.kind === 'stopped') runtime.start();
  }
  const connection = runtime?.connection;
  if (subscription.wire?.connection === connection) return;
  subscription.wire?.subscribed.then((wire) => wire.dispose()).catch(() => undefined);
  subscription.wire = connection && { connection, subscribed: connection.subscribe(uri) };
}
