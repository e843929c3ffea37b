import { signal } from '@preact/signals';
import { decodeRecord, type Sender, sentText } from '../../../transport/wirelog/record.js';
import { Pairing } from '../../wirelog/pairing.js';
import { MOST_LOG_LINES } from '../wire.js';

/** One line of the log. Its JSON is parsed again only when it is looked at. */
export interface Entry {
  readonly line: string;
  readonly time: string;
  readonly from: Sender;
  title: string;
  preview: string;
  failed: boolean;
  ms?: number;
  /** A reply's request, or a request's reply. */
  partner?: Entry;
  isReply: boolean;
}

export const entries = signal<readonly Entry[]>([]);

let pairing = new Pairing<Entry>();

export function clearLog(): void {
  entries.value = [];
  pairing = new Pairing();
}

export function addLines(lines: string[]): void {
  entries.value = entries.peek().concat(lines.flatMap(toEntry)).slice(-MOST_LOG_LINES);
}

function toEntry(line: string): Entry | [] {
  const record = decodeRecord(line);
  if (!record) return [];
  const entry: Entry = {
    line,
    time: record.time,
    from: record.from,
    title: '',
    preview: '',
    failed: false,
    isReply: false,
  };
  const summaries = pairing.read(record, entry);
  entry.title = summaries.map(({ method = '', name = '' }) => `${method} ${name}`.trim()).join(', ');
  const { params, result, error } = (record.message ?? {}) as Record<string, Record<string, unknown> | undefined>;
  const gist =
    params?.arguments ??
    (params && { ...params, _meta: undefined }) ??
    result?.content ??
    (result && { ...result, _meta: undefined }) ??
    error;
  entry.preview = (JSON.stringify(gist) ?? (entry.title ? '' : sentText(line, record))).slice(0, 300);
  for (const { failed, ms, request } of summaries) {
    entry.failed ||= failed;
    if (!request) continue;
    Object.assign(entry, { ms, partner: request, isReply: true });
    Object.assign(request, { ms, partner: entry, failed });
  }
  return entry;
}
