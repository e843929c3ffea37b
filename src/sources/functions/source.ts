import { parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { andThen } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { own } from '../../base/json.js';
import { checkOptions } from '../../base/options.js';
import { findSource, load, prepare } from '../../loader/load.js';
import type { Resolved } from '../../loader/references.js';
import { McpServer } from '../../mcp-server.js';
import type { Context } from '../../server/contract/context.js';
import { generated } from '../generated.js';
import { locate } from '../locate.js';
import { checkSelection, present, SELECTION, type Selection, select } from '../selection.js';
import type { Described, Parameter } from './analyse.js';
import { describeModule } from './cached.js';

export interface FunctionsOptions extends Selection {
  /** The module as you have imported it. Under a test runner or another loader, that keeps its state in one copy. */
  module?: object;
}

/** Offers a module's exported functions, and the public methods of its exported instances, as tools. */
export async function fromFunctions(path: string | URL, options: FunctionsOptions = {}): Promise<McpServer> {
  checkOptions(options, [...SELECTION, 'module'], 'fromFunctions()');
  const resolved: Resolved =
    typeof path === 'string' || path instanceof URL ? { file: locate(path, fromFunctions) } : path;
  const file = resolved.baked ? resolved.file : findSource(resolved.file);
  const functions = (resolved.baked as Described[] | undefined) ?? (await describeModule(file));
  if (functions.length === 0) throw new TypeError(`${file} exports no function, and no instance with methods.`);
  checkSelection(
    options,
    functions.map(({ name }) => name),
    file,
  );
  const picked = functions.flatMap((one) => {
    const shown = select(options, one);
    return shown ? { ...one, ...shown } : [];
  });
  const problems = picked.flatMap(({ problem }) => problem ?? []);
  if (problems.length > 0)
    throw new TypeError(
      `${problems.join('.\n')}.\nChange that, mark the function @internal, or leave it out with pick.`,
    );

  const module = (options.module ?? (await (resolved.load?.() ?? importModule(file)))) as Record<string, never>;
  const server = new McpServer({ name: parse(file).name });
  for (const {
    name,
    description,
    annotations,
    path: [exported, method],
    parameters = [],
    input = {},
    output,
  } of picked) {
    const holder: Record<string, (...args: unknown[]) => unknown> =
      method === undefined ? module : (module[exported] ?? {});
    const key = method ?? exported;
    if (typeof holder[key] !== 'function')
      throw new TypeError(`${file} declares ${name}, but has no such function when it runs.`);
    const schemas = { input: generated(input), output: output && generated(output) };
    server.tool(name, { description, annotations, ...schemas }, (args, ctx) => {
      const value = holder[key]?.(...parameters.flatMap((parameter) => valuesOf(parameter, args as JsonObject, ctx)));
      return output ? andThen(value, (settled) => settled ?? null) : value;
    });
  }
  return present(server, options);
}

function valuesOf(parameter: Parameter, input: JsonObject, ctx: Context): unknown[] {
  if (typeof parameter === 'string') return [parameter === 'input' ? input : ctx.signal];
  const value = own(input, parameter.field);
  return parameter.rest ? ((value as unknown[] | undefined) ?? []) : [value];
}

/** Natively where that works, so that other importers share the module. */
async function importModule(file: string): Promise<object> {
  const native = process.versions.bun || process.versions.deno || file.endsWith('.mjs');
  return native ? import(pathToFileURL(file).href) : load(await prepare(file));
}
