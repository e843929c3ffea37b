import type { JsonObject } from '../../base/json.js';
import { messagesOf } from '../wirelog/pairing.js';
import { readLog } from '../wirelog/reader.js';

/** Something that the client sent, or with `reply` the moment at which its reply came. */
export interface Step {
  readonly conn: string;
  readonly sent: JsonObject;
  readonly reply?: JsonObject;
}

/** A request from the server, with the client's answer. */
interface RecordedQuestion {
  readonly asked: JsonObject;
  /** The newest request that was open at the time. */
  readonly during: JsonObject | undefined;
  answer?: JsonObject;
  used?: boolean;
}

/** What one server process was told, and what it said. */
export interface Conversation {
  steps: Step[];
  readonly questions: Map<string, RecordedQuestion[]>;
}

/**
 * The conversations in a log. A request that got no reply is left out, and counted: it was cancelled or
 * cut off, and running it to its end would do what the recording never did.
 */
export async function readConversations(file: string): Promise<{ conversations: Conversation[]; unanswered: number }> {
  const byProcess = new Map<string, Conversation>();
  const open = new Map<string, Map<unknown, JsonObject>>();
  const asked = new Map<string, RecordedQuestion>();
  const answered = new Set<JsonObject>();
  for await (const lines of readLog(file)) {
    for (const { record } of lines) {
      const { conn, from } = record;
      if (from !== 'client' && from !== 'server') continue;
      const { steps, questions } = within(byProcess, conn.replace(/\/.*/, ''), () => ({
        steps: [],
        questions: new Map(),
      }));
      const requests = within(open, conn, () => new Map());
      for (const message of messagesOf(record)) {
        const { id, method, params } = message;
        const key = `${conn} ${JSON.stringify(id)}`;
        if (from === 'client' && method === undefined) {
          const question = asked.get(key);
          if (question) question.answer = message;
        } else if (from === 'client') {
          if (id !== undefined) requests.set(id, message);
          if (method !== 'notifications/cancelled' && method !== 'subscriptions/listen')
            steps.push({ conn, sent: message });
        } else if (method === undefined) {
          const sent = requests.get(id);
          requests.delete(id);
          if (!sent || sent.method === 'subscriptions/listen') continue;
          answered.add(sent);
          steps.push({ conn, sent, reply: message });
        } else if (id !== undefined && method !== 'ping') {
          const question = { asked: { method, params }, during: [...requests.values()].at(-1) };
          asked.set(key, question);
          within(questions, conn, () => []).push(question);
        }
      }
    }
  }
  let unanswered = 0;
  for (const conversation of byProcess.values()) {
    const kept = conversation.steps.filter(({ sent }) => sent.id === undefined || answered.has(sent));
    unanswered += conversation.steps.length - kept.length;
    conversation.steps = kept;
  }
  return { conversations: [...byProcess.values()].filter(({ steps }) => steps.some(({ reply }) => reply)), unanswered };
}

function within<Value>(map: Map<string, Value>, key: string, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}
