import type { Eventually } from '../../base/eventually.js';

export interface StateOptions {
  /** Default: a day. */
  ttlMs?: number;
}

/** Values that are kept for one caller between calls. They travel as JSON. */
export interface State {
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  /** Setting `undefined` deletes. After a `get` of the key, it fails if another call has changed the value since. */
  set(key: string, value: unknown, options?: StateOptions): Promise<void>;
  /** After a `get` of the key, it fails if another call has changed the value since. */
  delete(key: string): Promise<void>;
  /**
   * Changes a value in one step, however many calls race, and gives the new value. `change` may run more than
   * once, so it should do nothing but work out that value.
   */
  update<Value>(
    key: string,
    change: (current: Value | undefined) => Eventually<Value>,
    options?: StateOptions,
  ): Promise<Value>;
}
