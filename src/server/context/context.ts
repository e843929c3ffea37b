import { messageOf } from '../../base/errors.js';
import { own } from '../../base/json.js';
import { LOG_LEVELS, type LogLevel } from '../../protocol/peer.js';
import type { Call } from '../contract/call.js';
import type { Context } from '../contract/context.js';
import type { State } from '../contract/state.js';
import type { ServedCall } from '../runtime/call.js';
import { ask, can, confirm, roots, sample, visit } from './asking.js';
import { Progress } from './progress.js';
import { stateOf } from './state.js';

/** What the contexts of one call have in common. Each part is made on first use. */
export interface Common {
  var?: Record<string, unknown>;
  state?: State;
  progress?: Progress;
  once?: Map<string, Promise<unknown>>;
}

/** Gives one member of a context. */
type Member = (view: View) => unknown;

export const MEMBERS: ReadonlyMap<string, Member> = new Map(
  Object.entries({
    method: ({ call }) => call.method as Context['method'],
    name: ({ call, name }) => name ?? call.name,
    params: ({ call }) => call.params,
    meta: ({ call }) => call.round?.meta ?? (call.params._meta as Context['meta'] | undefined) ?? {},
    requestId: ({ call }) => (call.text ? call.requestId : undefined),
    request: ({ call }) => call.request,
    var({ common }) {
      common.var ??= {};
      return common.var;
    },
    client({ call }) {
      const { info, revision, capabilities } = call.peer;
      const [name, version] = [info?.name, info?.version].map((text) => (typeof text === 'string' ? text : undefined));
      return { name, version, protocol: revision.name, capabilities, can: (ability) => can(call, ability) };
    },
    auth({ call: { auth, service, core } }) {
      if (auth || !service.local) return auth;
      return {
        subject: 'local',
        get scopes() {
          return core.catalogue.scopes;
        },
      };
    },
    state({ call, common }) {
      common.state ??= stateOf(call);
      return common.state;
    },
    signal: ({ call }) => call.signal,
    progress({ call, common }) {
      common.progress ??= new Progress(call);
      call.progress = common.progress;
      return common.progress.report;
    },
    log:
      ({ call }) =>
      (level, data) =>
        log(call, level, data),
    confirm:
      ({ call }) =>
      (message) =>
        confirm(call, message),
    ask:
      ({ call }) =>
      (message, schema, options) =>
        ask(call, message, schema, options) as Promise<never>,
    visit:
      ({ call }) =>
      (message, url) =>
        visit(call, message, url),
    sample:
      ({ call }) =>
      (request, options) =>
        sample(call, request, options),
    roots:
      ({ call }) =>
      (options) =>
        roots(call, options),
    once:
      ({ call, common }) =>
      (key, work) => {
        common.once ??= new Map();
        const done = common.once.get(key) ?? call.asker?.once(key, work) ?? Promise.resolve().then(work);
        common.once.set(key, done);
        return done as Promise<never>;
      },
  } satisfies { [Name in keyof Context]?: (view: View) => Context[Name] }),
);

/**
 * A context is a proxy. Its members then cost nothing until they are read, and still survive destructuring and
 * `{ ...ctx }`, which would leave out the getters of a class.
 */
class View implements ProxyHandler<object> {
  constructor(
    readonly call: ServedCall,
    readonly common: Common,
    readonly name: string | undefined,
  ) {}

  get(target: object, key: string): unknown {
    const member = MEMBERS.get(key);
    if (member) return member(this);
    const added = key in target ? undefined : this.#added(key);
    return added ? added(this.call) : target[key as keyof object];
  }

  set(target: object, key: string, value: unknown): boolean {
    return !MEMBERS.has(key) && Reflect.set(target, key, value);
  }

  has(target: object, key: string): boolean {
    return key in target || this.#isMember(key);
  }

  ownKeys(target: object): (string | symbol)[] {
    return [...new Set([...MEMBERS.keys(), ...this.#addedKeys, ...Reflect.ownKeys(target)])];
  }

  getOwnPropertyDescriptor(target: object, key: string): PropertyDescriptor | undefined {
    const set = Reflect.getOwnPropertyDescriptor(target, key);
    return (
      set ?? (this.#isMember(key) ? { get: () => this.get({}, key), enumerable: true, configurable: true } : undefined)
    );
  }

  /** A frozen proxy may have no key that its target lacks. */
  preventExtensions(target: object): boolean {
    for (const key of this.ownKeys(target) as string[])
      Object.defineProperty(target, key, this.getOwnPropertyDescriptor(target, key) ?? {});
    return Reflect.preventExtensions(target);
  }

  #isMember(key: string): boolean {
    return MEMBERS.has(key) || this.#added(key) !== undefined;
  }

  /** A member that an extension adds. A built-in one has its members before it is in use. */
  #added(key: string): ((call: Call) => unknown) | undefined {
    const { builtIn, catalogue } = this.call.core;
    return (
      catalogue.extensions.members.get(key) ?? builtIn.extensions.map(({ context }) => own(context, key)).find(Boolean)
    );
  }

  get #addedKeys(): string[] {
    const { builtIn, catalogue } = this.call.core;
    return [
      ...catalogue.extensions.members.keys(),
      ...builtIn.extensions.flatMap(({ context = {} }) => Object.keys(context)),
    ];
  }
}

/** `name` is for the code of a server that knows the tool or prompt by another name than the caller does. */
export function contextOf(call: ServedCall, common: Common, name?: string): Context {
  return new Proxy({}, new View(call, common, name)) as Context;
}

function log(call: ServedCall, level: LogLevel, data: unknown): void {
  if (!LOG_LEVELS.includes(level))
    throw new TypeError(`ctx.log(level, data) takes one of ${LOG_LEVELS.join(', ')} first.`);
  const wanted = call.logLevel;
  if (wanted === undefined || LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(wanted)) return;
  // Whether a call succeeds must not depend on the level that its client chose.
  let sendable: unknown;
  try {
    sendable = call.toJson(data ?? null, 'data');
  } catch (error) {
    sendable = messageOf(error);
  }
  call.notify('notifications/message', { level, data: sendable }, true);
}
