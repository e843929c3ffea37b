import type { JsonObject } from '../../base/json.js';
import type { Context } from '../contract/context.js';

export type AnyMiddleware = (ctx: Context, next: () => Promise<JsonObject>) => unknown;

/** One server's middleware, in order. */
export class Chain {
  readonly #all: { middleware: AnyMiddleware; methods: readonly string[] | undefined }[] = [];
  readonly #byMethod = new Map<string, readonly AnyMiddleware[]>();

  get isEmpty(): boolean {
    return this.#all.length === 0;
  }

  /** Without `methods`, it is for all. */
  add(middleware: AnyMiddleware, methods?: readonly string[]): void {
    this.#all.push({ middleware, methods });
    this.#byMethod.clear();
  }

  for(method: string): readonly AnyMiddleware[] {
    let found = this.#byMethod.get(method);
    if (!found) {
      found = this.#all.filter(({ methods }) => methods?.includes(method) ?? true).map(({ middleware }) => middleware);
      this.#byMethod.set(method, found);
    }
    return found;
  }
}
