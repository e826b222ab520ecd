import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import type { ClientCapabilities, Root } from '@modelcontextprotocol/client';
import type { Answerer, ConnectionHost } from '../connection/types';
import type { ServerKey } from '../contracts/identity';
import { canonicalJson } from '../contracts/json';
import type { Launch, Timeouts } from '../contracts/launch';
import type { Log } from '../contracts/ports';
import { PatchbayError, type Problem } from '../contracts/problem';
import { describeDenial } from '../contracts/sandbox';
import { digest } from '../trust/digest';
import { ServerMasks } from '../trust/redaction';
import type { Vault } from '../trust/vault';
import { DenialLog } from './denialLog';
import { Instance, type InstanceOptions } from './instance';
import { redactingLog } from './redactingLog';
import type { Holder, Trace } from './trace/trace';

/** What a lease is for. Its functions are asked at each use, so a change in their answers restarts nothing. */
export interface Terms extends Pick<InstanceOptions, 'keys'> {
  readonly key: ServerKey;
  readonly launch: Launch;
  /** Masked in the output of every server while it lasts. */
  readonly credentials: readonly string[];
  readonly capabilities: ClientCapabilities;
  /** Tells a server's instances apart in its trace. */
  readonly holder?: Holder;
  /** No other lease gets its instance. */
  readonly isPrivate: boolean;
  /** For the questions that no call raised. */
  readonly answerer: Omit<Answerer, 'roots'>;
  roots(): readonly Root[];
  timeouts(): Timeouts;
  /** The instance stops when unused for as long as every lease allows. `undefined` keeps it running. */
  idleSeconds(): number | undefined;
  /** Set while its holder looks at a change, after which it may let go. */
  reconsidering?(): Promise<void> | undefined;
  log(): Log;
  warn(message: string): void;
}

export interface Lease {
  readonly instance: Instance;
  /** Aborts, with why, at the lease's release or its instance's end. */
  readonly ended: AbortSignal;
  /** Tells the instance of changed terms. False if it is shared with a lease whose roots now differ. */
  renew(): boolean;
  /** The last one ends the instance, and resolves once nothing of that runs. */
  release(reason: Problem): Promise<void>;
}

/** An instance and its leases, oldest first. */
interface Tenancy {
  readonly instance: Instance;
  readonly leases: Map<Terms, AbortController>;
  readonly launch: string;
  roots: string;
  readonly unmask: () => void;
}

/** What lasts for a server beyond its instances. */
interface Lineage {
  readonly masks: ServerMasks;
  readonly denials: DenialLog;
  readonly tenancies: Set<Tenancy>;
  ended: Promise<unknown>;
  tracing?: { readonly trace: Trace; readers: number };
}

/** Owns the processes and HTTP sessions of one host. An instance lives while it is leased. */
export class Pool {
  private readonly sharedCredentials = ServerMasks.shared();
  /** For text that is no one server's. */
  readonly redact = this.sharedCredentials.redact;
  private readonly lineages = new Map<ServerKey, Lineage>();

  constructor(
    private readonly host: ConnectionHost,
    private readonly vault: Vault,
  ) {}

  masksOf(key: ServerKey): ServerMasks {
    return this.lineageOf(key).masks;
  }

  denialsOf(key: ServerKey): DenialLog {
    return this.lineageOf(key).denials;
  }

  /** Records the traffic of the server's present and later instances, until the signal of its last reader aborts. */
  async openTrace(key: ServerKey, signal: AbortSignal): Promise<Trace> {
    const { Trace } = await import('./trace/trace');
    signal.throwIfAborted();
    const lineage = this.lineageOf(key);
    const tracing = (lineage.tracing ??= { trace: new Trace(lineage.masks), readers: 0 });
    tracing.readers++;
    signal.addEventListener('abort', () => {
      if (--tracing.readers > 0) return;
      lineage.tracing = undefined;
      tracing.trace.clear();
    });
    return tracing.trace;
  }

  /** The folder that a sandboxed server keeps between runs. */
  privateHomeOf(key: ServerKey): string {
    return join(this.host.storageDirectory, 'sandbox', digest(key));
  }

  lease(terms: Terms): Lease {
    const lineage = this.lineageOf(terms.key);
    const [launch, roots] = [canonicalJson(terms.launch), rootsOf(terms)];
    const fits = (other: Tenancy): boolean =>
      other.launch === launch &&
      other.roots === roots &&
      ![terms, ...other.leases.keys()].some((each) => each.isPrivate);
    const tenancy = [...lineage.tenancies].find(fits) ?? this.create(lineage, terms);
    const { instance, leases } = tenancy;
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    leases.set(terms, ending);
    return {
      instance,
      ended: ending.signal,
      renew: () => renew(tenancy, terms),
      release: async (reason) => {
        if (leases.size === 1 && leases.has(terms)) return this.end(lineage, tenancy, reason);
        leases.delete(terms);
        ending.abort(new PatchbayError(reason));
        instance.watchIdleness();
      },
    };
  }

  /** Ends these instances of a server for all their leases, whose holders may then lease new ones. */
  retire(key: ServerKey, instances: readonly Instance[], reason: Problem): void {
    const lineage = this.lineageOf(key);
    for (const tenancy of [...lineage.tenancies]) {
      if (instances.includes(tenancy.instance)) void this.end(lineage, tenancy, reason);
    }
  }

  /** Resolves once the server's instances that are no longer leased have ended. */
  async ended(key: ServerKey): Promise<void> {
    await this.lineages.get(key)?.ended;
  }

  /** Resolves once every process has ended. */
  async close(reason: Problem): Promise<void> {
    const lineages = [...this.lineages.values()];
    for (const lineage of lineages)
      for (const tenancy of [...lineage.tenancies]) void this.end(lineage, tenancy, reason);
    await Promise.all(lineages.map(({ ended }) => ended));
  }

  private lineageOf(key: ServerKey): Lineage {
    const lineage = this.lineages.get(key) ?? {
      masks: new ServerMasks(this.sharedCredentials),
      denials: new DenialLog(),
      tenancies: new Set(),
      ended: Promise.resolve(),
    };
    this.lineages.set(key, lineage);
    return lineage;
  }

  private create(lineage: Lineage, first: Terms): Tenancy {
    const { key, launch, keys, capabilities, credentials } = first;
    const { masks } = lineage;
    const leases: Tenancy['leases'] = new Map();
    const oldest = (): Terms => leases.keys().next().value ?? first;
    const holder = (): Holder | undefined =>
      ([...leases.keys()].find((terms) => terms.holder?.role === 'window') ?? oldest()).holder;
    const log = redactingLog(() => oldest().log(), masks.redactDiagnostics);
    const instance = new Instance({
      ...{ launch, keys, capabilities, masks, host: this.host, vault: this.vault.of(key) },
      answerer: () => ({ ...oldest().answerer, roots: () => ({ roots: [...oldest().roots()] }) }),
      timeouts: () => oldest().timeouts(),
      idleSeconds: () => {
        const longest = Math.max(...[...leases.keys()].map((terms) => terms.idleSeconds() ?? Infinity));
        return Number.isFinite(longest) ? longest : undefined;
      },
      earlierEnded: async () => {
        const others = [...lineage.tenancies].flatMap((other) =>
          other.leases === leases ? [] : [...other.leases.keys()],
        );
        await Promise.all(others.map(async (terms) => terms.reconsidering?.()));
        await lineage.ended;
      },
      log,
      trace: () => lineage.tracing?.trace.recorderFor(holder()),
      key,
      privateHome: this.privateHomeOf(key),
      onDenial: (denial) => {
        if (lineage.denials.add({ ...denial, target: masks.redact(denial.target) })) log.warn(describeDenial(denial));
      },
      warn: (message) => oldest().warn(message),
    });
    const tenancy = {
      instance,
      leases,
      launch: canonicalJson(launch),
      roots: rootsOf(first),
      unmask: masks.hold(credentials),
    };
    lineage.tenancies.add(tenancy);
    return tenancy;
  }

  private end(lineage: Lineage, tenancy: Tenancy, reason: Problem): Promise<void> {
    lineage.tenancies.delete(tenancy);
    const ending = tenancy.instance.end(reason).then(tenancy.unmask);
    lineage.ended = Promise.all([lineage.ended, ending]).then(() => undefined);
    const leases = [...tenancy.leases.values()];
    tenancy.leases.clear();
    for (const lease of leases) lease.abort(new PatchbayError(reason));
    return ending;
  }
}

function renew(tenancy: Tenancy, terms: Terms): boolean {
  const { instance, leases } = tenancy;
  const roots = rootsOf(terms);
  instance.watchIdleness();
  if (roots === tenancy.roots) return true;
  if ([...leases.keys()].some((other) => rootsOf(other) !== roots)) return false;
  tenancy.roots = roots;
  instance.connection?.notifyRootsChanged();
  return true;
}

function rootsOf(terms: Terms): string {
  return JSON.stringify(terms.roots());
}
