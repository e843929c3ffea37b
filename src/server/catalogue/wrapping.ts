import { andThen } from '../../base/eventually.js';
import { checkOptions, checkScopes } from '../../base/options.js';
import { isError } from '../../protocol/sendable.js';
import type { ToolChanges } from '../contract/items.js';
import type { Companions, Extension } from '../extension.js';
import { finishedIn, handOn } from '../results/prepared.js';
import type { Entry, ToolEntry } from './entries.js';
import { defineResource } from './resources.js';
import { adoptToolResult, defineTool } from './tools.js';

const CHANGES = ['listing', 'scopes', 'listed', 'options', 'check', 'run', 'redirect', 'follows', 'readsState'];

/** The entries that stand for a tool in one server: the tool as these extensions change it, and its companions. */
export function wrapTool(bare: ToolEntry, wrappers: readonly Extension[]): Entry[] {
  let tool = { ...bare, wrappers };
  const added: Entry[] = [];
  for (const extension of wrappers) {
    const companions: Companions = {
      tool(name, options, changes) {
        const plain = defineTool(name, options, () => {});
        added.push({ ...change(plain, changes, extension), serves: bare.name, wrappers });
        return plain;
      },
      resource: (uri, options, handler) => void added.push(defineResource(uri, options, handler)),
    };
    const { run } = tool;
    const offered: ToolEntry = {
      ...tool,
      run: (args, call) => andThen(run(args, call), (result) => handOn(result, call)),
    };
    const changes = extension.wrap?.(offered, companions);
    if (changes) tool = change(offered, changes, extension);
  }
  const { scopes, layers } = tool;
  return [tool, ...added.map((entry) => ({ ...entry, layers, scopes: joined(scopes, entry.scopes) }))];
}

function joined(one: readonly string[] = [], other: readonly string[] = []): string[] | undefined {
  return one.length + other.length > 0 ? [...new Set([...one, ...other])] : undefined;
}

function change(tool: ToolEntry, given: ToolChanges, { id }: Extension): ToolEntry {
  const where = `What the extension "${id}" gave for the tool "${tool.name}"`;
  if (typeof given !== 'object' || given instanceof Promise)
    throw new TypeError(`${where} must be an object of changes.`);
  // A wrapper may spread the whole tool, of which only what it changed matters.
  const changes: ToolChanges = Object.fromEntries(
    Object.entries(given).filter(([key, value]) => value !== undefined && value !== tool[key as keyof ToolEntry]),
  );
  checkOptions(changes, CHANGES, where);
  checkScopes(changes.scopes, where);
  const { run, listing = tool.listing, scopes = tool.scopes } = changes;
  const changed = { ...tool, ...changes, listing: { ...listing, name: tool.name }, scopes: joined(scopes) };
  if (!run) return changed as ToolEntry;
  return {
    ...changed,
    run: (args, call) =>
      andThen(run(args, call), (value) => {
        if (isError(value)) throw value;
        return finishedIn(value, call.revision) ? (value as never) : adoptToolResult(value, tool, call, true);
      }),
  };
}
