import { atExpiry } from '../../../auth/caller.js';
import { CODES, ProtocolError } from '../../../protocol/errors.js';
import { idOf } from '../../../protocol/jsonrpc.js';
import { unsupportedRevision } from '../../../protocol/peer.js';
import { findRevision } from '../../../protocol/revisions.js';
import { storeDown } from '../../../store/store.js';
import type { Cluster } from '../cluster/cluster.js';
import { lostRequest } from '../cluster/forwarding.js';
import { type Exchange, reject, rejectForNow } from '../exchange.js';
import { readAccept } from '../guards/headers.js';
import type { Session, Sessions } from '../sessions/sessions.js';
import { EventStream } from '../streams/event-stream.js';
import { requestIdIn, type Streams } from '../streams/streams.js';

interface Parts {
  readonly sessions: Sessions;
  readonly streams: Streams;
  readonly cluster: Cluster | undefined;
}

const ENDED = 'The session is unknown or has ended. Send initialize to start a new one.';

/** The caller's session. Without one, the request has been answered. */
export function findSession(
  exchange: Exchange,
  id: string,
  { sessions }: Parts,
  message?: unknown,
): Session | undefined {
  const session = sessions.find(id, exchange.caller?.subject);
  if (!session) reject(exchange, 404, ENDED, idOf(message));
  return session;
}

/** Serves the GET and DELETE of a 2025 session. */
export function serveSession(exchange: Exchange, parts: Parts): void {
  const version = exchange.header('mcp-protocol-version');
  if (version !== undefined && !findRevision(version)) {
    reject(exchange, 400, unsupportedRevision(version));
    return;
  }
  const session = findSession(exchange, exchange.header('mcp-session-id') ?? '', parts);
  if (!session) return;
  const unavailable = (): void => rejectForNow(exchange, storeDown());
  const { cluster } = parts;
  if (exchange.method === 'DELETE') {
    parts.sessions.delete(session);
    Promise.resolve(cluster?.tell(session, { what: 'delete' })).then(() => exchange.respond(200), unavailable);
  } else if (!readAccept(exchange.header('accept')).stream)
    reject(exchange, 406, 'The Accept header must allow text/event-stream.');
  else if (resumes(exchange, session, parts.streams)) return;
  else if (!cluster) openNews(exchange, session, parts.streams);
  else {
    const loading = Promise.all([cluster.load(session), cluster.tell(session, { what: 'listen' })]);
    loading.then(
      ([exists]) => (exists ? openNews(exchange, session, parts.streams) : reject(exchange, 404, ENDED)),
      unavailable,
    );
  }
}

/** Answers a GET whose `Last-Event-ID` names a stream, unless that is a lost one of the session's own. */
function resumes(exchange: Exchange, session: Session, streams: Streams): boolean {
  const lastEventId = exchange.header('last-event-id') ?? '';
  const [stream, after] = streams.find(session, lastEventId);
  if (stream?.canResume(after)) {
    stream.attach(exchange, after);
    if (stream === session.news) endAtExpiry(exchange, stream);
    return true;
  }
  if (!lastEventId.startsWith('p')) return false;
  if (!stream?.isAttached) stream?.discard();
  const requestId = requestIdIn(lastEventId);
  if (requestId === undefined)
    reject(
      exchange,
      410,
      new ProtocolError(CODES.invalidRequest, 'That stream can no longer be resumed. Send the request again.'),
    );
  else {
    // After an HTTP error, clients would keep the request waiting until their own timeout.
    const last = new EventStream(streams, undefined);
    last.attach(exchange);
    last.send(lostRequest(requestId));
    last.end();
  }
  return true;
}

function openNews(exchange: Exchange, session: Session, streams: Streams): void {
  session.news?.discard();
  const news = streams.open(exchange, session, 'g');
  session.news = news;
  session.connection.push = (json) => news.send(json);
  session.connection.followLists();
  news.attach(exchange);
  endAtExpiry(exchange, news);
}

function endAtExpiry(exchange: Exchange, stream: EventStream): void {
  if (exchange.caller?.expiresAt !== undefined) exchange.onAbort(atExpiry(exchange.caller, () => stream.discard()));
}
