import { checksum } from '../../../base/hash.js';
import { connectionName, type Observer } from '../../wirelog/record.js';
import type { Recorder } from '../../wirelog/recorder.js';
import type { Exchange } from '../exchange.js';

/** Has an exchange record the bodies that pass through it. It never sees a header but the session's, and hashes that. */
export function record(exchange: Exchange, recorder: Recorder): void {
  const { read, respond, stream } = exchange;
  let observer: Observer | undefined;
  let held: string | undefined;

  const observe: Observer = (from, text, isJson) => {
    if (!observer) {
      const session = exchange.extraHeaders?.['mcp-session-id'] ?? exchange.header('mcp-session-id');
      observer = recorder.observer(session ? checksum(session) : connectionName());
      if (held !== undefined) observer('client', held);
    }
    observer(from, text, isJson);
  };

  exchange.read = (limit, done, hold) =>
    read.call(
      exchange,
      limit,
      (text) => {
        if (text === undefined) observe('note', 'A message was over the size limit.', false);
        // A handshake belongs to the session that its reply starts.
        else if (exchange.header('mcp-method') === undefined && /"method"\s*:\s*"initialize"/.test(text)) held = text;
        else observe('client', text);
        done(text);
      },
      hold,
    );

  exchange.respond = (status, body) => {
    if (body !== undefined) observe('server', body, true);
    respond.call(exchange, status, body);
  };

  exchange.stream = (headers) => {
    const sink = stream.call(exchange, headers);
    const { write } = sink;
    sink.write = (events) => {
      for (const line of events.split('\n'))
        if (line.length > 6 && line.startsWith('data: ')) observe('server', line.slice(6), true);
      write(events);
    };
    return sink;
  };
}
