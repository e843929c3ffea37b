import type { Tool } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../base/json.js';
import { findHeaderParameters } from '../../schema/header-parameters.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { APPS_CAPABILITY } from '../../transport/client/lists.js';
import { mirroredHeaders } from '../../transport/client/mirrored.js';
import { inspectTarget, type Target } from '../../transport/client/target.js';
import { readConversations } from '../client/conversations.js';
import { replay as replayConversation } from '../client/replay.js';
import type { Difference } from '../wirelog/differences.js';
import { Interviewer } from './questions.js';
import { type Credentials, readTarget } from './targets.js';
import { print, printable, styled } from './terminal.js';

export async function replay(
  file: string,
  word: string | undefined,
  { ignore = [], yes, timeout, ...options }: Credentials & { ignore?: string[]; yes?: boolean; timeout: number },
  command: string[],
): Promise<void> {
  const { conversations, unanswered } = await readConversations(file);
  if (conversations.length === 0)
    throw new Error(`${file} holds no request with a reply, so there is nothing to replay.`);
  // The server must not add the replay to the recording.
  delete process.env.TSUGITE_LOG;
  const target = await readTarget(word, command, options);
  const tools = !yes || 'url' in target ? await toolsOf(target) : new Map<unknown, Tool>();
  const called = new Set(
    conversations.flatMap(({ steps }) =>
      steps.flatMap(({ sent }) => (sent.method === 'tools/call' ? [paramsOf(sent).name] : [])),
    ),
  );
  const writing = [...called].filter((name) => tools.get(name)?.annotations?.readOnlyHint !== true);
  if (!yes && writing.length > 0) {
    const interviewer = new Interviewer();
    const agreed = await interviewer.confirm(
      `Replay really runs these tools, which are not marked read-only: ${writing.join(', ')}.`,
    );
    interviewer.close();
    if (!agreed) throw new Error('Nothing was replayed. Answer yes, or pass --yes.');
  }
  let [total, changed] = [0, 0];
  for (const conversation of conversations) {
    await replayConversation(conversation, target, {
      ignore,
      timeoutMs: timeout * 1000,
      headersFor(request) {
        const { name, arguments: args } = paramsOf(request);
        const schema = (tools.get(name)?.inputSchema ?? {}) as JsonSchema;
        return mirroredHeaders(findHeaderParameters(schema, `The tool "${name}"`), args);
      },
      report(request, changes) {
        total++;
        if (changes.length === 0) return;
        changed++;
        show(request, changes);
      },
    });
  }
  print(changed > 0 ? `${changed} of ${total} replies changed.` : `All ${total} replies are the same.`);
  if (unanswered > 0) print(`Not sent: ${unanswered} that the recording has no reply to.`);
  if (changed > 0) process.exitCode = 1;
}

const paramsOf = ({ params }: JsonObject): JsonObject => (isObject(params) ? params : {});

/** What the server says of its tools now is what counts, not what it said in the recording. */
async function toolsOf(target: Target): Promise<Map<unknown, Tool>> {
  const { tools } = await inspectTarget(target, { capabilities: APPS_CAPABILITY });
  return new Map(tools.map((tool) => [tool.name, tool]));
}

/** A long value is shown from just before the place where it starts to differ. */
const MOST_SHOWN = 400;

function show(request: JsonObject, changes: Difference[]): void {
  const { name, uri, arguments: args } = paramsOf(request);
  print(
    styled(
      'bold',
      printable([request.method, name ?? uri, JSON.stringify(args)?.slice(0, 200)].filter(Boolean).join(' ')),
    ),
  );
  for (const { path, recorded, now } of changes) {
    const [before = '', after = ''] = [recorded, now].map((value) => JSON.stringify(value) ?? '(nothing)');
    let same = 0;
    while (same < before.length && before[same] === after[same]) same++;
    const start = same < MOST_SHOWN / 2 ? 0 : same - 60;
    const excerpt = (text: string): string =>
      printable(
        `${start ? '…' : ''}${text.slice(start, start + MOST_SHOWN)}${text.length > start + MOST_SHOWN ? '…' : ''}`,
      );
    print(
      `  ${printable(path)}\n${styled('red', `  - ${excerpt(before)}`)}\n${styled('green', `  + ${excerpt(after)}`)}`,
    );
  }
  print('');
}
