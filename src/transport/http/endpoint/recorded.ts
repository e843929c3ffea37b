import { ExchangeObserver } from '../../wirelog/exchanges.js';
import type { Recorder } from '../../wirelog/recorder.js';
import type { Exchange } from '../exchange.js';

/** Has an exchange record the bodies that pass through it. */
export function record(exchange: Exchange, recorder: Recorder): void {
  const { read, respond, stream } = exchange;
  const observer = new ExchangeObserver(
    (name) => recorder.observer(name),
    (name) => exchange.header(name),
  );
  const { observe } = observer;
  const responded = (): void => observer.responded(exchange.extraHeaders?.['mcp-session-id']);

  exchange.read = (limit, done, hold) =>
    read.call(
      exchange,
      limit,
      (text) => {
        if (text === undefined) observe('note', 'A message was over the size limit.', false);
        else observe('client', text);
        done(text);
      },
      hold,
    );

  exchange.respond = (status, body) => {
    responded();
    if (body !== undefined) observe('server', body, true);
    respond.call(exchange, status, body);
  };

  exchange.stream = (headers) => {
    responded();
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
