export type { Caller, Identity } from './auth/caller.js';
export type { Eventually } from './base/eventually.js';
export type { JsonObject } from './base/json.js';
export type { ToolApp } from './extensions/app-option/extension.js';
export type { TaskOptions } from './extensions/tasks/tool.js';
export { McpServer } from './mcp-server.js';
export type { Ability } from './protocol/abilities.js';
export type { CacheOptions } from './protocol/cache-hints.js';
export { ProtocolError, ToolError } from './protocol/errors.js';
export type { Limits } from './protocol/limits.js';
export type { LogLevel } from './protocol/peer.js';
export type { RevisionName } from './protocol/revisions.js';
export type { UriVariables } from './protocol/uri-template.js';
export type { JsonSchema } from './schema/json-schema.js';
export type { Accepted, Checked, Parsed, Schema } from './schema/schema.js';
export type { AnyServer, ServerOptions } from './server/catalogue/core.js';
export type { Call, Service } from './server/contract/call.js';
export type { Asker, Channel, Question } from './server/contract/channel.js';
export {
  audio,
  type CombinedResult,
  embed,
  image,
  link,
  type ResultParts,
  result,
  type ToolResult,
} from './server/contract/content.js';
export type {
  ClientInfo,
  Context,
  HttpRequest,
  MethodContext,
  Middleware,
  QuestionOptions,
  SampleRequest,
} from './server/contract/context.js';
export type { Item, ItemKind, Tool, ToolChanges } from './server/contract/items.js';
export type { MethodName, Methods } from './server/contract/methods.js';
export type {
  Arguments,
  Completer,
  ItemOptions,
  Message,
  PromptHandler,
  PromptOptions,
  ResourceHandler,
  ResourceOptions,
  ToolHandler,
  ToolOptions,
} from './server/contract/options.js';
export type { State, StateOptions } from './server/contract/state.js';
export { type Companions, defineExtension, type Extension, type Method, type Route } from './server/extension.js';
export type { Handle } from './server/server.js';
export type { Store } from './store/store.js';
