import type { CallToolResult, Client, ContentBlock } from '@modelcontextprotocol/client';
import { formatBytes } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import { formatPath, isObject, type JsonObject } from '../../base/json.js';
import { firstRounded } from '../../base/numbers.js';
import { closest } from '../../base/options.js';
import { META } from '../../protocol/peer.js';
import { toJson } from '../../protocol/sendable.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { Locator } from '../../schema/locate.js';
import { repair } from '../../schema/repair.js';
import { connectTarget, disconnect, NO_TIMEOUT } from '../../transport/client/target.js';
import { Interviewer } from './questions.js';
import { type Credentials, readTarget } from './targets.js';
import { ProgressBar, print, printable, styled } from './terminal.js';

export async function call(
  words: string[],
  options: Credentials & { json?: boolean; protocol?: string },
  command: string[],
): Promise<void> {
  const [name, ...given] = command.length > 0 ? words : words.slice(1);
  const target = await readTarget(command.length > 0 ? undefined : words[0], command, options);
  if (name === undefined) throw new Error('Name the tool to call. "tsugite list" shows them.');
  const args = readArguments(given);
  const bar = new ProgressBar();
  const interviewer = new Interviewer();
  const client = await connectTarget(target, {
    protocol: options.protocol,
    capabilities: { elicitation: { form: {}, url: {} } },
    prepare(connecting) {
      connecting.setRequestHandler('elicitation/create', ({ params }) => {
        bar.clear();
        return interviewer.ask(params);
      });
      connecting.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
        bar.clear();
        console.error(
          styled(
            'dim',
            printable(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`),
            process.stderr,
          ),
        );
      });
    },
  });
  const interrupt = new AbortController();
  process.once('SIGINT', () => interrupt.abort('Interrupted.'));
  try {
    const schema = await inputSchemaOf(client, name);
    const _meta = client.getProtocolEra() === 'modern' ? { [META.logLevel]: 'info' } : undefined;
    const request = { name, arguments: args.typed ? fitToSchema(args.values, schema, name) : args.values, _meta };
    const result = await client.callTool(request, {
      timeout: NO_TIMEOUT,
      signal: interrupt.signal,
      onprogress: (report) => bar.show(report),
    });
    bar.clear();
    show(result, options.json);
    if (result.isError) process.exitCode = 1;
  } catch (error) {
    bar.clear();
    console.error(`tsugite: ${printable(messageOf(error))}`);
    process.exitCode = interrupt.signal.aborted ? 130 : 1;
  } finally {
    interviewer.close();
    await disconnect(client);
  }
}

/** One JSON object, or `key=value` pairs, whose types only the tool's schema can tell. */
function readArguments(words: string[]): { values: JsonObject; typed: boolean } {
  if (words[0]?.trimStart().startsWith('{')) {
    const json = words.join(' ').trim();
    let values: JsonObject;
    try {
      values = JSON.parse(json);
    } catch (error) {
      throw new Error(
        `The arguments are not valid JSON: ${messageOf(error)}. If your shell takes quotes away, write key=value instead.`,
      );
    }
    const rounded = firstRounded(json);
    if (rounded)
      throw new Error(
        `${formatPath(rounded.path)}: ${rounded.literal} has too many digits for a JSON number. Put it in quotes.`,
      );
    return { values, typed: false };
  }
  const values = new Map<string, string[]>();
  for (const word of words) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined || value === undefined)
      throw new Error(`"${word}" is not an argument. Write key=value, or one JSON object.`);
    values.set(key, [...(values.get(key) ?? []), value]);
  }
  return {
    values: Object.fromEntries([...values].map(([key, all]) => [key, all.length > 1 ? all : all[0]])),
    typed: true,
  };
}

async function inputSchemaOf(client: Client, name: string): Promise<JsonSchema> {
  const { tools } = await client.listTools();
  // A server may answer for a tool that it does not list, so it gets to say whether there is one.
  return (tools.find((tool) => tool.name === name)?.inputSchema ?? {}) as JsonSchema;
}

function fitToSchema(values: JsonObject, schema: JsonSchema, tool: string): JsonObject {
  const locator = new Locator(schema);
  const facets = locator.facets([schema], values);
  const names = facets.flatMap((facet) => Object.keys(facet.properties ?? {}));
  const fitted = Object.entries(repair(values, locator) as JsonObject).map(([key, value]) => {
    const nodes = locator.children(facets, key);
    if (nodes.length === 0 && names.length > 0) {
      // Many servers would drop it without a word.
      const meant = closest(key, names);
      throw new Error(
        `"${tool}" has no argument "${key}". ${meant ? `Did you mean "${meant}"?` : `It takes ${names.join(', ')}.`}`,
      );
    }
    const wantsList =
      nodes.length > 0 &&
      !nodes.some((node) => locator.admits(node, value)) &&
      nodes.some((node) => isObject(node) && locator.admits(node, []));
    return [key, wantsList ? repair([value], locator, nodes) : value];
  });
  // A large integer goes as the string that it was typed as.
  return toJson(Object.fromEntries(fitted), 'arguments') as JsonObject;
}

function show(result: CallToolResult, json: boolean | undefined): void {
  if (json) {
    print(JSON.stringify(result, null, 2));
    return;
  }
  const parts = result.content.map(describeBlock);
  if (parts.length === 0 && result.structuredContent !== undefined)
    parts.push(JSON.stringify(result.structuredContent));
  const text = parts.join('\n');
  if (result.isError) console.error(styled('red', printable(text), process.stderr));
  else if (parts.length > 0) print(process.stdout.isTTY ? printable(text) : text);
}

function describeBlock(block: ContentBlock): string {
  const size = (base64: string): string => formatBytes(Buffer.byteLength(base64, 'base64'));
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `[link ${block.uri}]`;
  if (block.type !== 'resource') return `[${block.mimeType}, ${size(block.data)}]`;
  const { resource } = block;
  return 'text' in resource ? `[${resource.uri}]\n${resource.text}` : `[${resource.uri}, ${size(resource.blob)}]`;
}
