import type { Target } from '../../client/target.js';
import { checkOptions } from '../../protocol/options.js';
import type { McpServer } from '../../server/server.js';
import { present, SELECTION, type Selection } from '../selection.js';

export type RelayServer = McpServer & {
  /** Disconnects, and ends the program if there is one. */
  close(): Promise<void>;
};

/** Offers all that another MCP server has, whichever revision it speaks. */
export async function fromServer(target: Target, options: Selection = {}): Promise<RelayServer> {
  checkOptions(
    target,
    target && 'url' in target ? ['url', 'headers'] : ['command', 'args', 'env', 'cwd', 'url'],
    'The target of fromServer()',
  );
  checkOptions(options, SELECTION, 'fromServer()');
  if (typeof ('url' in target ? target.url : target.command) !== 'string')
    throw new TypeError('fromServer() takes { command, args } or { url }.');
  const { server, close } = await (await import('./mirror.js')).mirror(target, options);
  return Object.assign(present(server, options), { close });
}
