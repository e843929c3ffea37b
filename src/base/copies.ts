// A process can hold several copies of this package: the command line's, a project's, and those of its libraries.

/** A value that all copies share. The first to ask makes it. */
export function processWide<T>(name: string, make: () => T): T {
  const [holder, key] = [globalThis as Record<symbol, T>, Symbol.for(`tsugite.${name}`)];
  holder[key] ??= make();
  return holder[key];
}

/** Makes `instanceof` true of this class's instances from any copy. Subclasses keep the usual meaning. */
export function recogniseInAnyCopy(type: abstract new (...args: never[]) => object, name: string): void {
  const brand = Symbol.for(`tsugite.${name}`);
  Object.defineProperty(type.prototype, brand, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      if (this !== type) return Function.prototype[Symbol.hasInstance].call(this, value);
      return typeof value === 'object' && value !== null && brand in value;
    },
  });
}
