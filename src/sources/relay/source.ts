import { checkCount, checkOptions } from '../../base/options.js';
import type { McpServer } from '../../mcp-server.js';
import type { Target } from '../../transport/client/target.js';
import { present, SELECTION, type Selection } from '../selection.js';
import type { Sharing } from './upstream.js';

export type RelayServer = McpServer & {
  /** Ends every connection, and every process that was started. */
  close(): Promise<void>;
};

/** Offers all that another MCP server has, whichever revision it speaks. */
export async function fromServer(target: Target, options: Selection & Sharing = {}): Promise<RelayServer> {
  checkOptions(
    target,
    target && 'url' in target ? ['url', 'headers'] : ['command', 'args', 'env', 'cwd', 'url'],
    'The target of fromServer()',
  );
  checkOptions(options, [...SELECTION, 'shared', 'connections', 'idleMs'], 'fromServer()');
  checkCount(options.connections, 'fromServer(): connections');
  checkCount(options.idleMs, 'fromServer(): idleMs');
  if (typeof (options.shared ?? false) !== 'boolean')
    throw new TypeError('fromServer(): shared must be true or false.');
  if (typeof ('url' in target ? target.url : target.command) !== 'string')
    throw new TypeError('fromServer() takes { command, args } or { url }.');
  const { server, close } = await (await import('./mirror.js')).mirror(target, options);
  return Object.assign(present(server, options), { close });
}
