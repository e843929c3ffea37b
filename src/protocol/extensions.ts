/** The id of MCP Apps, which both servers and clients declare. */
export const APPS_EXTENSION = 'io.modelcontextprotocol/ui';
