import type { ServerWarning } from '../contracts/status';
import type { LinkOptions } from './types';

/** A connection's standing troubles, at most one for each topic. Each is logged when it arises. */
export class Warnings {
  list: readonly ServerWarning[] = [];
  private readonly byTopic = new Map<string, ServerWarning>();

  constructor(
    private readonly options: LinkOptions,
    private readonly onChange: () => void,
  ) {}

  set(topic: string, kind: ServerWarning['kind'], text: string): void {
    const message = this.options.redact(text);
    if (this.byTopic.get(topic)?.message === message) return;
    this.byTopic.set(topic, { kind, message });
    this.options.log.warn(message);
    this.publish();
  }

  clear(topic: string): void {
    if (this.byTopic.delete(topic)) this.publish();
  }

  private publish(): void {
    this.list = [...this.byTopic.values()];
    this.onChange();
  }
}
