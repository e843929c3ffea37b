import { once } from 'node:events';
import { DIRECTIONS, sentText } from '../../transport/wirelog/record.js';
import { Pairing, type Summary } from '../wirelog/pairing.js';
import { type LogLine, readLog } from '../wirelog/reader.js';
import { print, printable, styled } from './terminal.js';

interface LogOptions {
  follow?: boolean;
  method?: string[];
  tool?: string[];
  errors?: boolean;
  pretty?: boolean;
}

/** With `--errors`, a request is held until its reply shows whether it failed. Only this much of it is. */
const MOST_HELD = 4000;

export async function log(
  file: string,
  { follow, method: methods, tool: tools, errors, pretty }: LogOptions,
): Promise<void> {
  const pairing = new Pairing<{ text?: string }>();
  const wanted = ({ method = '', name = '', failed }: Summary<unknown>): boolean =>
    (!methods || methods.includes(method)) &&
    (!tools || (method === 'tools/call' && tools.includes(name))) &&
    (!errors || failed);
  for await (const lines of readLog(file, follow)) {
    const shown = lines.flatMap((line) => {
      const held: { text?: string } = {};
      const summaries = pairing.read(line.record, held);
      const matches = summaries.filter(wanted);
      if (matches.length > 0)
        return [...new Set(matches.flatMap(({ request }) => request?.text ?? [])), format(line, summaries, pretty)];
      if (errors && summaries.some(({ id, ms }) => id !== undefined && ms === undefined)) {
        const text = format(line, summaries, pretty);
        // A copy, since a slice would keep the whole chunk alive.
        held.text = Buffer.from(text.length > MOST_HELD ? `${text.slice(0, MOST_HELD)}…` : text).toString();
      }
      return [];
    });
    if (shown.length > 0) print(shown.join('\n'));
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
}

function format({ line, record }: LogLine, summaries: Summary<unknown>[], pretty: boolean | undefined): string {
  const { time, from, conn, message } = record;
  const about = summaries.map(({ method, name, id, ms }) =>
    [method, name, id != null && `#${JSON.stringify(id)}`, ms !== undefined && `(${ms} ms)`].filter(Boolean).join(' '),
  );
  const colour = summaries.some(({ failed }) => failed) ? 'red' : from === 'client' ? 'cyan' : 'green';
  const oneLine = (text: string): string => printable(text).replaceAll('\n', '\\n');
  const heading = [
    styled('dim', oneLine(time)),
    styled(colour, DIRECTIONS[from]),
    oneLine(about.join(', ')),
    styled('dim', `[${oneLine(conn)}]`),
  ];
  const body =
    pretty && message !== undefined ? printable(JSON.stringify(message, null, 2)) : oneLine(sentText(line, record));
  return `${heading.filter(Boolean).join(' ')}\n${body}`;
}
