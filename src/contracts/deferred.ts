import { once } from './async';
import { Emitter, type Disposable, type Event } from './events';

/** Something whose code loads at its first use. */
export class Deferred<T> {
  value?: T;
  readonly load: () => Promise<T>;
  private readonly loaded = new Emitter<T>();

  constructor(create: () => Promise<T>) {
    this.load = once(async () => {
      this.value = await create();
      this.loaded.fire(this.value);
      return this.value;
    });
  }

  /** At once if it is there, and never if nothing loads it. Returns the subscription, if it has to wait. */
  whenLoaded(use: (value: T) => unknown): Disposable | undefined {
    if (!this.value) return this.loaded.event(use);
    use(this.value);
    return undefined;
  }

  /** Stands for an event of it. Listening loads nothing. */
  event<E>(pick: (value: T) => Event<E>): Event<E> {
    return (listener) => {
      let listening: Disposable | undefined;
      const waiting = this.whenLoaded((value) => (listening = pick(value)(listener)));
      return { dispose: () => [waiting, listening].forEach((each) => each?.dispose()) };
    };
  }

  /** Stands for a part of it. A method that returns a promise loads the code, and `meanwhile` has all the others. */
  part<P extends object>(pick: (value: T) => P, meanwhile: Immediate<P>): P {
    const member = (value: T, name: string): unknown => {
      const found: unknown = Reflect.get(pick(value), name);
      return typeof found === 'function' ? found.bind(pick(value)) : found;
    };
    const get = (_: P, name: string): unknown => {
      if (this.value) return member(this.value, name);
      if (name in meanwhile || name === 'then') return Reflect.get(meanwhile, name);
      return async (...args: unknown[]) => (member(await this.load(), name) as Method<unknown>)(...(args as never[]));
    };
    return new Proxy({} as P, { get });
  }
}

type Method<Result> = (...args: never[]) => Result;
type Immediate<P> = { readonly [Name in keyof P as P[Name] extends Method<Promise<unknown>> ? never : Name]: P[Name] };
