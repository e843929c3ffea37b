import type { JsonObject } from '../../base/json.js';
import { allOrNothing, type Undo } from '../../base/undo.js';
import type { Revision } from '../../protocol/revisions.js';
import { toJson } from '../../protocol/sendable.js';
import type { CompiledSchema } from '../../schema/schema.js';
import type { Call } from '../contract/call.js';
import type { Extension, Method, Route } from '../extension.js';
import type { Guards, Layer } from './entries.js';

/** An extension that was found good, and the servers that it was mounted from. */
export interface ExtensionEntry {
  readonly kind: 'extension';
  readonly extension: Extension;
  readonly inputs: ReadonlyMap<string, CompiledSchema>;
  readonly layers: readonly Layer[];
}

export interface RouteEntry extends Guards {
  readonly route: Route;
}

export interface MethodEntry extends Guards {
  readonly method: Method;
  readonly input: CompiledSchema | undefined;
  readonly extension: Extension;
}

export function existsIn({ since }: Extension, revision: Revision): boolean {
  return since === undefined || since <= revision.name;
}

/** The extensions that one server has, its mounted servers' included. */
export class Extensions {
  readonly methods = new Map<string, MethodEntry>();
  readonly routes = new Map<string, RouteEntry>();
  readonly members = new Map<string, (call: Call) => unknown>();
  /** Each is told of an extension that comes later. */
  readonly watchers = new Set<(extension: Extension) => void>();
  /** For each extension, an entry for every way by which it has come. */
  readonly #entries = new Map<Extension, Set<ExtensionEntry>>();
  readonly #shared = new Map<string, Extension>();

  /** Each once, in the order that they came. */
  get all(): Iterable<Extension> {
    return this.#entries.keys();
  }

  /** The extension that serves for this one here. */
  resolve(extension: Extension): Extension {
    return (extension.shared && this.#shared.get(extension.id)) || extension;
  }

  /** Throws if one of its names is taken. It gives what takes the extension away again. */
  add(entry: ExtensionEntry): Undo {
    const { extension } = entry;
    if (extension.shared && this.#shared.has(extension.id)) return () => {};
    const entries = this.#entries.get(extension) ?? this.#admit(extension);
    const isNew = entries.add(entry).size === 1;
    this.#claim(extension, entries);
    const undo: Undo = (isRollback) => {
      // Work that a shared one has started may outlast the server that brought it.
      if ((isRollback || !extension.shared) && entries.delete(entry)) this.#claim(extension, entries);
    };
    return allOrNothing(undo, () => {
      if (isNew) for (const watcher of this.watchers) watcher(extension);
    });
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

  #tablesOf({
    methods = {},
    routes = {},
    context = {},
  }: Extension): [what: string, Map<string, unknown>, names: string[]][] {
    return [
      ['method', this.methods, Object.keys(methods)],
      ['route', this.routes, Object.keys(routes)],
      ['context member', this.members, Object.keys(context)],
    ];
  }

  #admit(extension: Extension): Set<ExtensionEntry> {
    for (const [what, table, names] of this.#tablesOf(extension)) {
      const taken = names.find((name) => table.has(name));
      if (taken)
        throw new TypeError(
          `There is already a ${what} "${taken}", so the extension "${extension.id}" cannot be added.`,
        );
    }
    const entries = new Set<ExtensionEntry>();
    this.#entries.set(extension, entries);
    if (extension.shared) this.#shared.set(extension.id, extension);
    return entries;
  }

  /** Enters an extension's names in the tables, or with no entry left takes them out. */
  #claim(extension: Extension, entries: Set<ExtensionEntry>): void {
    const [first] = entries;
    if (!first) {
      for (const [, table, names] of this.#tablesOf(extension)) for (const name of names) table.delete(name);
      this.#entries.delete(extension);
      if (extension.shared) this.#shared.delete(extension.id);
      return;
    }
    const { shared, methods = {}, routes = {}, context = {} } = extension;
    for (const [name, member] of Object.entries(context)) this.members.set(name, member);
    if (!extension.methods && !extension.routes) return;
    // Every server that brought it guards it. A shared one speaks for all, so there none does.
    const all = shared ? [] : [...entries].flatMap(({ layers }) => layers);
    const guards = {
      layers: [...new Map(all.map((layer) => [layer.middleware, layer])).values()],
      wrappers: [extension],
    };
    for (const [name, method] of Object.entries(methods))
      this.methods.set(name, { ...guards, method, input: first.inputs.get(name), scopes: method.scopes, extension });
    for (const [path, route] of Object.entries(routes))
      this.routes.set(path, { ...guards, route, scopes: route.scopes });
  }
}
