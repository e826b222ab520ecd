import { digest } from '../../trust/digest';

/** The watched files as the running code has seen them, and what has changed since. */
export class Sources {
  private readonly stamps = new Map<string, string>();
  private readonly changes = new Map<string, string | undefined>();

  get isEmpty(): boolean {
    return this.stamps.size === 0;
  }

  get hasChanges(): boolean {
    return this.changes.size > 0;
  }

  /** A temporary file that has come and gone is not among them. */
  get changed(): string[] {
    return [...this.changes.keys()];
  }

  get names(): string[] {
    return [...this.stamps.keys()];
  }

  isNews(name: string, stamp: string | undefined): boolean {
    return stamp !== (this.changes.has(name) ? this.changes : this.stamps).get(name);
  }

  note(name: string, stamp: string | undefined): void {
    if (stamp === this.stamps.get(name)) this.changes.delete(name);
    else this.changes.set(name, stamp);
  }

  /** Takes in the changes. The result is the same in every host that sees the same files. */
  commit(): string {
    for (const [name, stamp] of this.changes) {
      if (stamp === undefined) this.stamps.delete(name);
      else this.stamps.set(name, stamp);
    }
    this.changes.clear();
    return digest(JSON.stringify([...this.stamps].sort(([a], [b]) => (a < b ? -1 : 1))));
  }
}
