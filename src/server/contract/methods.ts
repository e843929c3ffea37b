import type {
  CallToolResult,
  CompleteRequestParams,
  CompleteResult,
  DiscoverResult,
  GetPromptResult,
  InitializeRequestParams,
  InitializeResult,
  ListPromptsResult,
  ListResourcesResult,
  ListResourceTemplatesResult,
  ListToolsResult,
  ReadResourceResult,
} from '@modelcontextprotocol/client';
import type { JsonObject } from '../../base/json.js';
import type { LogLevel } from '../../protocol/peer.js';

type Named = { name: string; arguments?: JsonObject };
type Paged = { cursor?: string };

/**
 * The parameters and the result of each method, by which middleware is typed. An extension adds its own with
 * `declare module 'tsugite' { interface Methods { … } }`.
 */
export interface Methods {
  'tools/call': { params: Named; result: CallToolResult };
  'tools/list': { params: Paged; result: ListToolsResult };
  'prompts/get': { params: Named; result: GetPromptResult };
  'prompts/list': { params: Paged; result: ListPromptsResult };
  'resources/read': { params: { uri: string; arguments?: JsonObject }; result: ReadResourceResult };
  'resources/list': { params: Paged; result: ListResourcesResult };
  'resources/templates/list': { params: Paged; result: ListResourceTemplatesResult };
  'resources/subscribe': { params: { uri: string }; result: JsonObject };
  'resources/unsubscribe': { params: { uri: string }; result: JsonObject };
  'completion/complete': { params: CompleteRequestParams; result: CompleteResult };
  'subscriptions/listen': { params: { notifications: JsonObject }; result: JsonObject };
  'logging/setLevel': { params: { level: LogLevel }; result: JsonObject };
  'server/discover': { params: JsonObject; result: DiscoverResult };
  initialize: { params: InitializeRequestParams; result: InitializeResult };
  ping: { params: JsonObject; result: JsonObject };
}

export type MethodName = keyof Methods;
