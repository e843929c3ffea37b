import { isObject, own } from '../base/json.js';
import { checkStrings, closest } from '../base/options.js';
import type { McpServer } from '../mcp-server.js';
import { withSearch } from './search.js';

/** How any source's tools are chosen and presented. Each option takes the names that the source gives them. */
export interface Selection {
  /** The tools to offer. Default: all. */
  pick?: string[] | ((name: string) => boolean);
  rename?: Record<string, string>;
  /** Descriptions to use in place of the source's own. */
  describe?: Record<string, string>;
  /** Lists a search tool and two call tools in place of all the others. */
  search?: boolean;
}

export const SELECTION = ['pick', 'rename', 'describe', 'search'];

/** Refuses a name that the source does not have: a misspelt `pick` or `rename` would fail silently. */
export function checkSelection({ pick, rename = {}, describe = {} }: Selection, names: string[], where: string): void {
  if (typeof pick !== 'function') checkStrings(pick, `${where}: pick`);
  if (!isObject(rename) || !isObject(describe))
    throw new TypeError(`${where}: rename and describe take { name: text }.`);
  const known = new Set(names);
  const unknown = [...(Array.isArray(pick) ? pick : []), ...Object.keys({ ...rename, ...describe })].find(
    (name) => !known.has(name),
  );
  if (unknown === undefined) return;
  const meant = closest(unknown, names);
  throw new TypeError(`${where} has no tool "${unknown}".${meant ? ` Did you mean "${meant}"?` : ''}`);
}

/** The name and description that a tool is offered under, or `undefined` if it is not picked. */
export function select(
  { pick, rename, describe }: Selection,
  tool: { name: string; description?: string },
): { name: string; description: string | undefined } | undefined {
  if (pick && !(typeof pick === 'function' ? pick(tool.name) : pick.includes(tool.name))) return undefined;
  return { name: own(rename, tool.name) ?? tool.name, description: own(describe, tool.name) ?? tool.description };
}

export function present(server: McpServer, { search }: Selection): McpServer {
  return search ? withSearch(server) : server;
}
