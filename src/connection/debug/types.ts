import type { ServerKey } from '../../contracts/identity';
import type { DebugOptions } from '../../contracts/launch';

/** A process that waits on 127.0.0.1 for a debugger. It holds nothing of the launch, and so no secret. */
export interface DebugTarget {
  readonly type: DebugOptions['type'];
  readonly server?: ServerKey;
  readonly port: number;
  /** Of the WebSocket of Node's inspector. */
  readonly path?: string;
}

/** What the core needs of a host that can debug. */
export interface Debugger {
  /** Rejects, with the next step, if it cannot debug this type. It may have a folder with a `debugpy` package to lend. */
  prepare(type: DebugOptions['type']): Promise<{ readonly library?: string }>;
  /** Resolves once it has attached. `onChange` hears of that, and of each detaching and attaching until `signal` ends it. */
  attach(target: DebugTarget, signal: AbortSignal, onChange: (isAttached: boolean) => void): Promise<void>;
}
