import type { Client, Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/client';
import { CODES } from '../../protocol/errors.js';
import { APPS_EXTENSION } from '../../protocol/extensions.js';

/** What a host that shows apps declares. Without it, a server may leave out the tools that only its apps call. */
export const APPS_CAPABILITY = {
  extensions: { [APPS_EXTENSION]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};

/** Asks the server, whatever its cache hints allow. */
export const FRESH = { cacheMode: 'refresh' } as const;

export interface Lists {
  tools: Tool[];
  resources: Resource[];
  resourceTemplates: ResourceTemplateType[];
  prompts: Prompt[];
}

/** Every page of each list that the server has. */
export async function readLists(client: Client): Promise<Lists> {
  const offered = client.getServerCapabilities() ?? {};
  const unlessMissing = (error: { code?: unknown }): undefined => {
    if (error.code !== CODES.methodNotFound) throw error;
  };
  const [tools, resources, templates, prompts] = await Promise.all([
    offered.tools && client.listTools(undefined, FRESH),
    offered.resources && client.listResources(undefined, FRESH).catch(unlessMissing),
    offered.resources && client.listResourceTemplates(undefined, FRESH).catch(unlessMissing),
    offered.prompts && client.listPrompts(undefined, FRESH),
  ]);
  return {
    tools: tools?.tools ?? [],
    resources: resources?.resources ?? [],
    resourceTemplates: templates?.resourceTemplates ?? [],
    prompts: prompts?.prompts ?? [],
  };
}
