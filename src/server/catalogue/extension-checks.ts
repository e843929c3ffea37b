import { isObject } from '../../base/json.js';
import { checkFunction, checkOptions, checkScopes, checkStrings } from '../../base/options.js';
import { findRevision, REVISION_NAMES } from '../../protocol/revisions.js';
import { toJson } from '../../protocol/sendable.js';
import { type CompiledSchema, compileArguments, type Schema } from '../../schema/schema.js';
import type { Extension, Method, Route } from '../extension.js';
import type { ExtensionEntry } from './extensions.js';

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
  for (const name of FUNCTIONS) if (extension[name] !== undefined) checkFunction(extension[name], `${where}: ${name}`);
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

function checkHandler(handler: Method | Route, options: string[], where: string): void {
  checkOptions(handler, ['run', 'scopes', ...options], where);
  checkFunction(handler.run, `${where}: run`);
  checkScopes(handler.scopes, where);
}
