import { isObject, type JsonObject } from '../../base/json.js';
import { checkOptions, checkScopes, checkStrings } from '../../base/options.js';
import { findRevision, REVISION_NAMES, type Revision } from '../../protocol/revisions.js';
import { toJson } from '../../protocol/sendable.js';
import { type CompiledSchema, compileArguments, type Schema } from '../../schema/schema.js';
import type { Extension, Method, Route } from '../extension.js';
import type { Guards, Layer } from './entries.js';

/** An extension that was found good, and the servers that it was mounted from. */
export interface ExtensionEntry {
  readonly kind: 'extension';
  readonly extension: Extension;
  readonly inputs: ReadonlyMap<string, CompiledSchema>;
  readonly layers: readonly Layer[];
}

export interface MethodEntry extends Guards {
  readonly method: Method;
  readonly input: CompiledSchema | undefined;
  readonly extension: Extension;
}

const FUNCTIONS = ['wrap', 'start', 'close'] as const;
const TABLES = ['capabilities', 'methods', 'subscriptions', 'routes', 'context'] as const;

/** Checks an extension. `taken` has the names that the core uses itself. */
export function defineExtensionEntry(
  extension: Extension,
  taken: Record<'methods' | 'options' | 'context', readonly string[]>,
): ExtensionEntry {
  checkOptions(extension, ['id', 'since', 'shared', 'options', ...TABLES, ...FUNCTIONS], 'server.extend()');
  const { id, since, methods = {}, routes = {}, options = [], context = {} } = extension;
  if (typeof id !== 'string' || !/^[a-z][a-z\d.-]*\/[\w.-]+$/i.test(id))
    throw new TypeError(
      "An extension needs an id such as 'com.example/audit': a reversed domain name, a slash and a name.",
    );
  const where = `The extension "${id}"`;
  if (since !== undefined && !findRevision(since))
    throw new TypeError(`${where}: since is one of ${REVISION_NAMES.join(', ')}.`);
  for (const name of FUNCTIONS) checkFunction(extension[name] ?? checkFunction, `${where}: ${name}`);
  for (const name of TABLES)
    if (!isObject(extension[name] ?? {})) throw new TypeError(`${where}: ${name} must be an object.`);
  toJson(extension.capabilities, `${where}: capabilities`);
  checkStrings(options, `${where}: options`);
  for (const [name, value] of Object.entries({ ...extension.subscriptions, ...context }))
    checkFunction(value, `${where}: ${name}`);
  const names = { methods: Object.keys(methods), options, context: Object.keys(context) };
  for (const [table, own] of Object.entries(taken)) {
    const clash = names[table as keyof typeof names].find((name) => own.includes(name));
    if (clash) throw new TypeError(`${where} has "${clash}" among its ${table}, which tsugite has already.`);
  }
  for (const [path, route] of Object.entries(routes)) {
    if (!/^\/[^?#\s]+$/.test(path))
      throw new TypeError(`${where}: the route "${path}" must be a path below /, such as /status.`);
    checkHandler(route, ['identify'], `${where}: the route "${path}"`);
  }
  const inputs = new Map<string, CompiledSchema>();
  for (const [name, method] of Object.entries(methods)) {
    const its = `${where}: the method "${name}"`;
    if (name.startsWith('notifications/')) throw new TypeError(`${its} is a notification. Only requests can be added.`);
    checkHandler(method, ['input', 'nameHeader', 'follows'], its);
    if (method.input !== undefined) inputs.set(name, compileArguments(method.input as Schema, `${its}: its input`));
  }
  return { kind: 'extension', extension, inputs, layers: [] };
}

function checkFunction(value: unknown, where: string): void {
  if (typeof value !== 'function') throw new TypeError(`${where} must be a function.`);
}

function checkHandler(handler: Method | Route, options: string[], where: string): void {
  checkOptions(handler, ['run', 'scopes', ...options], where);
  checkFunction(handler.run, `${where}: run`);
  checkScopes(handler.scopes, where);
}

export function existsIn({ since }: Extension, revision: Revision): boolean {
  return since === undefined || since <= revision.name;
}

/** The extensions that one server has, its mounted servers' included. */
export class Extensions {
  /** Each once, in the order that they came. */
  all: readonly Extension[] = [];
  methods: ReadonlyMap<string, MethodEntry> = new Map();
  routes: ReadonlyMap<string, Route> = new Map();
  /** Each is told of an extension that comes later. */
  readonly watchers = new Set<(extension: Extension) => void>();
  #entries: readonly ExtensionEntry[] = [];

  /** The extension that serves for this one here. */
  resolve(extension: Extension): Extension {
    return (extension.shared && this.all.find(({ id, shared }) => shared && id === extension.id)) || extension;
  }

  /** Throws if one of its methods or routes is taken. It gives what takes the extension away again. */
  add(entry: ExtensionEntry): () => void {
    const { extension } = entry;
    const isNew = !this.all.includes(this.resolve(extension));
    if (extension.shared && !isNew) return () => {};
    // A shared extension speaks for all that the server has, so no one mounted server's middleware guards it.
    this.#set([...this.#entries, extension.shared ? { ...entry, layers: [] } : entry]);
    try {
      if (isNew) for (const watcher of this.watchers) watcher(extension);
    } catch (error) {
      this.#set(this.#entries.slice(0, -1));
      throw error;
    }
    // Work that it has started may outlast the server that brought it.
    return () => extension.shared || this.#set(this.#entries.filter((other) => other !== entry));
  }

  /** What `capabilities.extensions` holds for a revision, if anything. */
  capabilities(revision: Revision): JsonObject | undefined {
    const declared: JsonObject = {};
    for (const extension of this.all) {
      const { id, methods, capabilities = methods && {} } = extension;
      if (capabilities && existsIn(extension, revision)) declared[id] ??= toJson(capabilities, 'capabilities');
    }
    return Object.keys(declared).length > 0 ? declared : undefined;
  }

  #set(entries: readonly ExtensionEntry[]): void {
    const [all, methods, routes] = [new Set<Extension>(), new Map<string, MethodEntry>(), new Map<string, Route>()];
    for (const { extension, inputs, layers } of entries) {
      if (all.has(extension)) continue;
      all.add(extension);
      const claim = <T>(table: Map<string, T>, what: string, name: string, value: T): void => {
        if (table.has(name))
          throw new TypeError(
            `There is already a ${what} "${name}", so the extension "${extension.id}" cannot be added.`,
          );
        table.set(name, value);
      };
      for (const [name, method] of Object.entries(extension.methods ?? {}))
        claim(methods, 'method', name, { method, input: inputs.get(name), scopes: method.scopes, layers, extension });
      for (const [path, route] of Object.entries(extension.routes ?? {})) claim(routes, 'route', path, route);
    }
    [this.#entries, this.all, this.methods, this.routes] = [entries, [...all], methods, routes];
  }
}
