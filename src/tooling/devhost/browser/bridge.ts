import type { CallToolResult, ReadResourceResult, Transport } from '@modelcontextprotocol/client';
import {
  AppBridge,
  isToolVisibilityModelOnly,
  type McpUiHostContext,
  PostMessageTransport,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import { connectionName, encodeRecord } from '../../../transport/wirelog/record.js';
import type { Call, Said } from './calls.js';
import { request, status } from './connection.js';
import { addLines } from './entries.js';

const CAPABILITIES = {
  openLinks: {},
  downloadFile: {},
  serverTools: {},
  serverResources: {},
  logging: {},
  message: { text: {} },
  updateModelContext: { text: {} },
};

const MOST_SAID = 50;

const textOf = (content: readonly object[] = []): string =>
  content.map((block) => ('text' in block ? block.text : JSON.stringify(block))).join('\n');

/** The official host side of MCP Apps, with this page's answers to what an app asks. */
export function makeBridge({ said }: Call, hostContext: McpUiHostContext): AppBridge {
  const bridge = new AppBridge(null, { name: 'tsugite', version: '1' }, CAPABILITIES, { hostContext });
  const note = async (news: Said): Promise<Record<string, never>> => {
    // Each update of the model's context replaces the last.
    said.value = [...said.value.filter(({ kind }) => kind !== 'context' || news.kind !== 'context'), news].slice(
      -MOST_SAID,
    );
    return {};
  };
  bridge.oncalltool = (params, { mcpReq: { signal } }) => {
    const tool = status.value.lists?.tools.find(({ name }) => name === params.name);
    if (!tool || isToolVisibilityModelOnly(tool)) throw new Error(`The server offers apps no tool "${params.name}".`);
    return request<CallToolResult>('tools/call', params, { signal });
  };
  bridge.onreadresource = (params, { mcpReq: { signal } }) =>
    request<ReadResourceResult>('resources/read', params, { signal });
  bridge.onlistresources = async () => ({ resources: status.value.lists?.resources ?? [] });
  bridge.onlistresourcetemplates = async () => ({ resourceTemplates: status.value.lists?.resourceTemplates ?? [] });
  bridge.onmessage = ({ content }) => note({ kind: 'message', text: textOf(content) });
  bridge.onupdatemodelcontext = ({ content, structuredContent }) =>
    note({ kind: 'context', text: textOf([...(content ?? []), ...(structuredContent ? [structuredContent] : [])]) });
  bridge.onopenlink = ({ url }) => note({ kind: 'link', text: url });
  bridge.ondownloadfile = async ({ contents }) => {
    for (const part of contents) {
      if (part.type === 'resource_link') await note({ kind: 'link', text: part.uri });
      else {
        const { resource } = part;
        const body = 'text' in resource ? `,${encodeURIComponent(resource.text)}` : `;base64,${resource.blob}`;
        await note({
          kind: 'download',
          text: decodeURIComponent(resource.uri.replace(/.*\//, '')),
          href: `data:application/octet-stream${body}`,
        });
      }
    }
    return {};
  };
  return bridge;
}

/** Connects to a frame, with every message in the log. */
export async function connectFrame(bridge: AppBridge, frame: Window): Promise<void> {
  const conn = connectionName();
  const log = (from: 'app' | 'host', message: object): void =>
    addLines([encodeRecord(conn, from, JSON.stringify(message), true)]);
  const transport: Transport = new PostMessageTransport(frame, frame);
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    log('host', message);
    return send(message, options);
  };
  // The bridge calls a handler that is already there before its own.
  transport.onmessage = (message) => log('app', message);
  await bridge.connect(transport);
}
