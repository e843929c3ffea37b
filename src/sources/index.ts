export { type CommandOptions, command } from './command.js';
export { type FilesOptions, fromFiles } from './files.js';
export { type FunctionsOptions, fromFunctions } from './functions/source.js';
export { fromOpenApi, type OpenApiOptions, type OpenApiServer } from './openapi/source.js';
export { fromServer, type RelayServer } from './relay/source.js';
export { withSearch } from './search.js';
export type { Selection } from './selection.js';
