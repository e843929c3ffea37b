import type { JsonObject } from '../base/json.js';
import { Search } from '../extensions/search/extension.js';
import { McpServer } from '../mcp-server.js';
import { type AnyServer, coreOf } from '../server/catalogue/core.js';

/** The same server, with a search tool and two call tools in the place of its list. Tools that show a page stay listed. */
export function withSearch<Needs>(server: AnyServer<Needs>): McpServer<Needs & JsonObject> {
  const inner = coreOf(server, 'withSearch()');
  const { info, instructions, limits } = inner;
  const outer = new McpServer<Needs & JsonObject>({ ...info, instructions, limits });
  const search = new Search();
  outer.extend(search.extension);
  for (const [name, options, handler] of search.tools(info.title ?? info.name))
    outer.tool(name, options, (args) => handler(args as JsonObject));
  // Not a mount, whose middleware would see no lists.
  const core = coreOf(outer, 'withSearch()');
  core.middleware = inner.middleware;
  inner.catalogue.mirror(core.catalogue, (entry) => entry);
  return outer;
}
