import { isObject } from '../../base/json.js';

/** The version of the format. Every later reader must open what an earlier writer stored. */
export const FORMAT = 1;

/** Only the first two are on the wire. `note` is the recorder, and the rest occur in the development host. */
export type Sender = 'client' | 'server' | 'note' | 'stderr' | 'app' | 'host';

/** One line of a wire log. */
export interface WireRecord {
  v: number;
  time: string;
  /** The process, and over HTTP also `/` and the session or request. Request ids mean something only within it. */
  conn: string;
  from: Sender;
  message?: unknown;
  /** In the place of `message`: what was sent, if that is not JSON. */
  text?: string;
}

/** Is told each message of one connection. `isJson` saves parsing it again. */
export type Observer = (from: Sender, text: string, isJson?: boolean) => void;

export const DIRECTIONS: Record<Sender, string> = {
  client: 'AI -> SERVER',
  server: 'SERVER -> AI',
  app: 'APP -> HOST',
  host: 'HOST -> APP',
  stderr: 'STDERR',
  note: 'NOTE',
};

let stampedAt = 0;
let stamp = '';

export function connectionName(): string {
  return crypto.randomUUID().slice(0, 8);
}

/** A record's line. JSON goes in as it was written, so that its numbers and the order of its keys survive. */
export function encodeRecord(conn: string, from: Sender, text: string, isJson = parses(text)): string {
  const now = Date.now();
  if (now !== stampedAt) [stampedAt, stamp] = [now, new Date(now).toISOString()];
  const head = `{"v":${FORMAT},"time":"${stamp}","conn":"${conn}","from":"${from}",`;
  if (!isJson) return `${head}"text":${JSON.stringify(text)}}`;
  // In JSON a line break can only be white space.
  const flat =
    text.includes('\n') || text.includes('\r') || text[0] === '\ufeff' ? text.trim().replace(/[\r\n]/g, ' ') : text;
  return `${head}"message":${flat}}`;
}

function parses(text: string): boolean {
  try {
    JSON.parse(text.replace(/^\ufeff/, ''));
    return true;
  } catch {
    return false;
  }
}

/** The record on a line, if it is a whole one. */
export function decodeRecord(line: string): WireRecord | undefined {
  let record: unknown;
  try {
    record = JSON.parse(line.trim());
  } catch {
    return undefined;
  }
  if (!isObject(record) || typeof record.v !== 'number') return undefined;
  if (record.v > FORMAT) throw new Error(`This log has format ${record.v}, from a later tsugite. Upgrade to read it.`);
  const whole =
    typeof record.time === 'string' &&
    typeof record.conn === 'string' &&
    Object.hasOwn(DIRECTIONS, String(record.from));
  return whole ? (record as unknown as WireRecord) : undefined;
}

/** What was sent, to the digit: parsing and writing it again would round large numbers. */
export function sentText(line: string, { message, text }: WireRecord): string {
  const head = /^\{"v":1,"time":"[^"]*","conn":"[^"]*","from":"\w+","message":/.exec(line)?.[0];
  return text ?? (head ? line.trimEnd().slice(head.length, -1) : JSON.stringify(message ?? null));
}
