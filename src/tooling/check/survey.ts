import { setTimeout as sleep } from 'node:timers/promises';
import { SKILLS_EXTENSION_ID } from '@modelcontextprotocol/client/ext/skills';
import { messageOf } from '../../base/errors.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { VERSION } from '../../base/version.js';
import { parse } from '../../protocol/jsonrpc.js';
import { META } from '../../protocol/peer.js';
import { NEWEST_WITH_HANDSHAKE, REVISION_NAMES } from '../../protocol/revisions.js';
import { APPS_CAPABILITY } from '../../transport/client/lists.js';
import { ProgramTransport } from '../../transport/client/program.js';
import { describeTarget, rootCause, type Target, transportFor } from '../../transport/client/target.js';
import { Requester } from '../client/requester.js';
import { type SkillsSurvey, surveySkills } from './skills.js';

/** What a server was seen to do. No tool is called to find out. */
export interface Survey {
  name: string;
  /** From spawning a program to its first reply. */
  startMs?: number;
  /** Lines on a program's stdout that are no JSON-RPC. */
  stray: string[];
  /** Why `server/discover` got no reply. An error is a reply. */
  discoverProblem?: string;
  /** The program was still running a while after the end of its input. */
  lingers?: boolean;
  listProblem?: string;
  tools: JsonObject[];
  /** For each `ui://` resource that a tool names, its contents or why they could not be read. */
  pages: Map<string, JsonObject | string>;
  /** Set if it declares the Skills extension. */
  skills?: SkillsSurvey;
}

const REPLY_MS = 30_000;
/** About how long Claude Code waits for `server/discover`. */
export const DISCOVER_MS = 3000;
const EXIT_MS = 4000;
const MOST_PAGES = 10_000;

const CLIENT = { name: 'tsugite-check', version: VERSION };
const STATELESS = {
  _meta: { [META.version]: REVISION_NAMES[0], [META.client]: CLIENT, [META.capabilities]: APPS_CAPABILITY },
};
const HANDSHAKE = { protocolVersion: NEWEST_WITH_HANDSHAKE.name, capabilities: APPS_CAPABILITY, clientInfo: CLIENT };

export const objectAt = (value: unknown, ...path: string[]): JsonObject =>
  path.reduce<JsonObject>((part, key) => (isObject(part[key]) ? part[key] : {}), isObject(value) ? value : {});

export function pageOf(tool: JsonObject): string | undefined {
  const uri = objectAt(tool, '_meta', 'ui').resourceUri ?? objectAt(tool, '_meta')['ui/resourceUri'];
  return typeof uri === 'string' ? uri : undefined;
}

/** Speaks to a server twice: as a host with a handshake, and as one that opens with `server/discover`. */
export async function survey(target: Target): Promise<Survey> {
  const seen: Survey = { name: '', stray: [], tools: [], pages: new Map() };
  const stderr: string[] = [];
  let hasSkills = false;
  const declares = (result: unknown): void => {
    hasSkills ||= SKILLS_EXTENSION_ID in objectAt(result, 'capabilities', 'extensions');
  };

  async function session<T>(work: (line: Requester) => Promise<T>): Promise<T> {
    const transport = transportFor(target, (from, text) => {
      if (from === 'stderr') stderr.splice(0, stderr.push(text) - 20);
      if (from !== 'server' || 'url' in target || seen.stray.length > 100) return;
      if (![parse(text)].flat().every((message) => objectAt(message).jsonrpc === '2.0')) seen.stray.push(text);
    });
    const line: Requester = new Requester(transport, ({ id }) => void line.tell({ id, result: {} }));
    await transport.start().catch((error: unknown) => {
      throw new Error(`Could not start ${describeTarget(target)}: ${rootCause(error)}`);
    });
    return work(line).finally(() => (transport instanceof ProgramTransport ? transport.close(200) : transport.close()));
  }

  const refusal = await session(async (line) => {
    const started = performance.now();
    const { result, error } = await line.request({ method: 'initialize', params: HANDSHAKE }, REPLY_MS);
    if (!('url' in target)) seen.startMs = performance.now() - started;
    if (error) return error;
    declares(result);
    line.transport.setProtocolVersion?.(String(objectAt(result).protocolVersion));
    await line.tell({ method: 'notifications/initialized' });
    return inspect(line, {}, objectAt(result, 'serverInfo'), objectAt(result, 'capabilities'), seen);
  });
  await session(async (line) => {
    const { result, error } = await line.request(
      { method: 'server/discover', params: STATELESS },
      (seen.startMs ?? 0) + DISCOVER_MS,
    );
    declares(result);
    // An HTTP error is an answer too.
    if (typeof error === 'string' && (!('url' in target) || error.startsWith('No reply'))) seen.discoverProblem = error;
    if (!refusal) return;
    if (error)
      throw new Error(
        [
          `${describeTarget(target)} does not speak MCP: ${messageOf(refusal)}`,
          ...seen.stray.slice(0, 3),
          ...stderr,
        ].join('\n'),
      );
    await inspect(line, STATELESS, objectAt(result, '_meta', META.server), objectAt(result, 'capabilities'), seen);
  });
  if (hasSkills) seen.skills = await surveySkills(target);
  return seen;
}

async function inspect(
  line: Requester,
  common: object,
  info: JsonObject,
  capabilities: JsonObject,
  seen: Survey,
): Promise<undefined> {
  const ask = (method: string, params: object): Promise<JsonObject> =>
    line.request({ method, params: { ...common, ...params } }, REPLY_MS);
  seen.name = String(info.name ?? '');
  const cursors = new Set<unknown>();
  let cursor: unknown;
  while (capabilities.tools) {
    const { result, error } = await ask('tools/list', { cursor });
    const { tools, nextCursor } = objectAt(result);
    if (!Array.isArray(tools)) seen.listProblem = error ? messageOf(error) : 'Its result has no array of tools.';
    else if (cursors.has(nextCursor) || cursors.size > MOST_PAGES) seen.listProblem = 'Its pages never end.';
    else for (const tool of tools) seen.tools.push(objectAt(tool));
    if (seen.listProblem || !nextCursor) break;
    cursors.add(nextCursor);
    cursor = nextCursor;
  }
  for (const uri of new Set(seen.tools.flatMap((tool) => pageOf(tool) ?? []))) {
    const { result, error } = await ask('resources/read', { uri });
    seen.pages.set(uri, error ? messageOf(error) : objectAt([objectAt(result).contents].flat()[0]));
  }
  const { transport } = line;
  if (!(transport instanceof ProgramTransport)) return;
  transport.endInput();
  seen.lingers = await Promise.race([transport.ended.then(() => false), sleep(EXIT_MS, true, { ref: false })]);
}
