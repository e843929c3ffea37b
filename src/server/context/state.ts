import { formatBytes } from '../../base/bytes.js';
import { pause } from '../../base/eventually.js';
import { checkCount, checkOptions } from '../../base/options.js';
import { ToolError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import { toJson } from '../../protocol/sendable.js';
import type { State, StateOptions } from '../contract/state.js';
import type { ServedCall } from '../runtime/call.js';
import { KeyHistory } from './key-history.js';
import { Writes } from './writes.js';

const DAY_MS = 24 * 3600_000;

const decode = (json: string | undefined): never => (json === undefined ? undefined : JSON.parse(json)) as never;

function holdsBigint(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || 'toJSON' in value || value instanceof Error)
    return typeof value === 'bigint';
  return (value instanceof Map || value instanceof Set ? [...value] : Object.values(value)).some(holdsBigint);
}

function encode(key: string, value: unknown, { withhold }: ServedCall): string | undefined {
  const data = toJson(value, 'value', withhold);
  if (data !== value && holdsBigint(value))
    throw new TypeError(
      'ctx.state cannot keep a bigint. It would come back as a string, which + joins. Store String(n).',
    );
  const json: string | undefined = JSON.stringify(data);
  if (key.length + (json?.length ?? 0) <= LIMITS.stateBytes) return json;
  throw new ToolError(`A value in ctx.state holds at most ${formatBytes(LIMITS.stateBytes)}.`);
}

function ttlOf(options: StateOptions, where: string): number {
  checkOptions(options, ['ttlMs'], where);
  const { ttlMs = DAY_MS } = options;
  if (!Number.isSafeInteger(ttlMs) || ttlMs < 1) checkCount(ttlMs, `${where}: ttlMs`);
  return ttlMs;
}

export function stateOf(call: ServedCall): State {
  const { service, sessionId } = call.connection;
  const { storage, updates } = service;
  const { owner } = call;
  const histories = new Map<string, KeyHistory>();
  const historyOf = (name: string): KeyHistory => {
    if (!histories.has(name)) histories.set(name, new KeyHistory());
    return histories.get(name) as KeyHistory;
  };
  /** The keys for which the function of an `update` is running. */
  const changing = new Set<string>();
  const writes = new Writes(call);
  call.writes = writes;

  function keyOf(name: string): string {
    if (typeof name !== 'string') throw new TypeError("ctx.state's keys are strings.");
    const holder = call.auth
      ? ['subject', call.auth.subject]
      : service.local
        ? ['local']
        : sessionId && ['session', sessionId];
    if (!holder)
      throw new ToolError(
        'This needs to remember things for you, and the server cannot tell its callers apart. It needs auth.',
      );
    return `state:${JSON.stringify([...holder, name])}`;
  }

  function set(name: string, given: unknown, options: StateOptions = {}): Promise<void> {
    return writes.add(name, () => {
      // Now, since the handler may go on to change the object.
      const change = {
        key: keyOf(name),
        value: encode(name, given, call),
        ttlMs: ttlOf(options, 'ctx.state.set()'),
        owner,
      };
      return async () => {
        const history = historyOf(name);
        const condition = history.state === 'unread' ? {} : { ifStill: history.value };
        if (history.state !== 'outdated' && (await storage.write({ ...change, ...condition })))
          return history.set(change.value);
        history.refused();
        throw new ToolError(
          `"${name}" was not saved, because it has changed or expired since this call read it. Try again, one call at a time.`,
        );
      };
    });
  }

  async function update(name: string, change: (current: never) => unknown, ttlMs: number): Promise<never> {
    const key = keyOf(name);
    const history = historyOf(name);
    const { sets } = history;
    for (let attempt = 1; attempt <= LIMITS.updateAttempts; attempt++) {
      const ifStill = await storage.get(key);
      changing.add(name);
      const next = await (async () => change(decode(ifStill)))().finally(() => changing.delete(name));
      const value = encode(name, next, call);
      // A change in place that forgets its `return` would otherwise delete the value.
      if (value === undefined)
        throw new TypeError(
          'The function given to ctx.state.update() must return the new value. To delete, use delete().',
        );
      if (history.sets !== sets)
        throw new TypeError(`"${name}" was set while the function given to ctx.state.update() was still running.`);
      if (await storage.write({ key, value, ttlMs, owner, ifStill })) {
        history.updated(value, ifStill);
        return decode(value);
      }
      await pause(Math.random() * Math.min(2 * attempt, 50));
    }
    throw new ToolError(`"${name}" was not saved, because other calls kept changing it. Try again.`);
  }

  return {
    async get(name) {
      const key = keyOf(name);
      const get = async (): Promise<string | undefined> => {
        const json = await storage.get(key);
        historyOf(name).read(json);
        return json;
      };
      return decode(await (changing.has(name) ? get() : writes.read(name, get)));
    },
    set,
    delete: (name) => set(name, undefined),
    update: (name, change, options = {}) =>
      writes.add(name, () => {
        if (typeof change !== 'function') throw new TypeError('Write ctx.state.update(key, (current) => next).');
        const ttlMs = ttlOf(options, 'ctx.state.update()');
        // The store decides who wins. Taking turns in this process only spares the losers' work.
        return () => updates.run(keyOf(name), () => update(name, change, ttlMs));
      }),
  };
}
