import { type Tool, UriTemplate } from '@modelcontextprotocol/client';
import { isToolVisibilityAppOnly } from '@modelcontextprotocol/ext-apps/app-bridge';
import { computed, signal } from '@preact/signals';
import type { JsonObject } from '../../../base/json.js';
import type { JsonSchema } from '../../../schema/json-schema.js';
import type { Method } from '../wire.js';
import { request, status } from './connection.js';

/** A tool, resource, template or prompt, as something with a form that makes a request. */
export interface Item {
  readonly key: string;
  readonly group: 'Tools' | 'Resources' | 'Templates' | 'Prompts' | 'Tools for apps only';
  readonly name: string;
  readonly description: string | undefined;
  readonly schema: JsonSchema;
  readonly verb: string;
  readonly tool?: Tool;
  readonly method: Method;
  params(values: JsonObject): JsonObject;
  complete?(name: string, value: string, others: JsonObject): Promise<string[]>;
}

function textFields(fields: { name: string; description?: string; required?: boolean }[] = []): JsonSchema {
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(({ name, description }) => [name, { type: 'string', description }])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
}

function completer(ref: JsonObject): Item['complete'] {
  return (name, value, others) =>
    request<{ completion: { values: string[] } }>('completion/complete', {
      ref,
      argument: { name, value },
      context: { arguments: others },
    }).then(
      ({ completion }) => completion.values,
      () => [],
    );
}

function variablesOf(template: string): string[] {
  try {
    return new UriTemplate(template).variableNames;
  } catch {
    return [];
  }
}

const lists = computed(() => status.value.lists);

export const items = computed((): Item[] => {
  const { tools = [], resources = [], resourceTemplates = [], prompts = [] } = lists.value ?? {};
  const ofTools = tools.map(
    (tool): Omit<Item, 'key'> => ({
      group: isToolVisibilityAppOnly(tool) ? 'Tools for apps only' : 'Tools',
      name: tool.name,
      description: tool.description,
      schema: tool.inputSchema as JsonSchema,
      verb: 'Call',
      tool,
      method: 'tools/call',
      params: (values) => ({ name: tool.name, arguments: values }),
    }),
  );
  const reading = { verb: 'Read', method: 'resources/read' } as const;
  const all: Omit<Item, 'key'>[] = [
    ...ofTools.filter(({ group }) => group === 'Tools'),
    ...resources.map(({ uri, description }) => ({
      ...reading,
      group: 'Resources' as const,
      name: uri,
      description,
      schema: {},
      params: () => ({ uri }),
    })),
    ...resourceTemplates.map(({ uriTemplate, description }) => ({
      ...reading,
      group: 'Templates' as const,
      name: uriTemplate,
      description,
      schema: textFields(variablesOf(uriTemplate).map((name) => ({ name }))),
      params: (values: JsonObject) => ({ uri: new UriTemplate(uriTemplate).expand(values as Record<string, string>) }),
      complete: completer({ type: 'ref/resource', uri: uriTemplate }),
    })),
    ...prompts.map(({ name, description, arguments: fields }) => ({
      group: 'Prompts' as const,
      name,
      description,
      schema: textFields(fields),
      verb: 'Get',
      method: 'prompts/get' as const,
      params: (values: JsonObject) => ({ name, arguments: values }),
      complete: completer({ type: 'ref/prompt', name }),
    })),
    ...ofTools.filter(({ group }) => group !== 'Tools'),
  ];
  return all.map((item) => ({ ...item, key: `${item.group} ${item.name}` }));
});

export const chosenKey = signal<string | undefined>(undefined);

export const chosen = computed(() => items.value.find(({ key }) => key === chosenKey.value) ?? items.value[0]);

/** What has been typed into each item's form. It outlives restarts of the server. */
export const drafts = new Map<string, JsonObject>();
