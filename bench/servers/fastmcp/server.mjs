import { info, tools, wired } from '../tools.mjs';

const logger = { debug() {}, error() {}, info() {}, log() {}, warn() {} };

/** `FastMCP` and `EdgeFastMCP` take their tools alike. */
export function withTools(Server) {
  const server = new Server({ ...info, logger, ping: { enabled: false } });
  for (const tool of tools)
    server.addTool({ name: tool.name, description: tool.description, parameters: tool.input, execute: wired(tool) });
  return server;
}
