import { isObject } from '../../../base/json.js';
import type { ProtocolError } from '../../../protocol/errors.js';
import { idOf, parseLimited, type Request, type RequestId } from '../../../protocol/jsonrpc.js';
import { anonymousPeer, META, peerFromMeta, unsupportedRevision } from '../../../protocol/peer.js';
import { findRevision, HTTP_DEFAULT } from '../../../protocol/revisions.js';
import { dispatch } from '../../../server/dispatch/dispatch.js';
import { Connection } from '../../../server/runtime/connection.js';
import { instanceFor } from '../cluster/cluster.js';
import { type Exchange, reject, rejectForNow } from '../exchange.js';
import { type Accepts, checkMirroredHeaders, readAccept } from '../guards/headers.js';
import type { Endpoint } from './endpoint.js';
import { PostChannel } from './post-channel.js';
import { findSession } from './session-requests.js';

/** The body of a POST, and what it and its headers say of the sender's revision. */
interface Post {
  readonly text: string;
  readonly message: unknown;
  readonly request: Request | undefined;
  readonly stateless: boolean;
  readonly handshake: boolean;
}

const isRequest = (message: unknown): message is Request =>
  isObject(message) && typeof message.method === 'string' && 'id' in message;

function readPost(exchange: Exchange, text: string): Post {
  const message = parseLimited(text);
  const request = isRequest(message) ? message : undefined;
  const meta = request?.params?._meta;
  const claimed = isObject(meta) ? meta[META.version] : undefined;
  const stateless =
    findRevision(exchange.header('mcp-protocol-version'))?.stateless === true ||
    (claimed !== undefined && findRevision(claimed)?.stateless !== false);
  return { text, message, request, stateless, handshake: request?.method === 'initialize' && claimed === undefined };
}

/** Checks a client's POST, and has it served here or by the instance that waits for it. */
export function receive(exchange: Exchange, accepts: Accepts, text: string, endpoint: Endpoint): void {
  const post = readPost(exchange, text);
  const { message, request, stateless, handshake } = post;
  const { service, forwarding } = endpoint;
  const version = exchange.header('mcp-protocol-version');
  let refusal: ProtocolError | undefined;
  if (request && stateless && !handshake)
    refusal = checkMirroredHeaders(exchange, request, service.core) ?? checkMeta(request.params?._meta);
  else if (version !== undefined && !findRevision(version) && !handshake) refusal = unsupportedRevision(version);
  if (refusal) {
    reject(exchange, 400, refusal, idOf(message));
    return;
  }
  const owner = forwarding && instanceFor(message);
  if (owner && owner !== service.instance)
    void forwarding.forward(exchange, owner, text, request?.id, () => serve(exchange, accepts, post, endpoint));
  else serve(exchange, accepts, post, endpoint);
}

/** Serves a POST that another instance has checked. */
export function deliver(exchange: Exchange, text: string, endpoint: Endpoint): void {
  serve(exchange, readAccept(exchange.header('accept')), readPost(exchange, text), endpoint);
}

function serve(
  exchange: Exchange,
  accepts: Accepts,
  { text, message, request, stateless, handshake }: Post,
  endpoint: Endpoint,
): void {
  const sessionId = stateless || handshake ? undefined : exchange.header('mcp-session-id');
  const session = sessionId === undefined ? undefined : findSession(exchange, sessionId, endpoint, message);
  if (sessionId !== undefined && !session) return;
  if (!stateless && !session && request?.method === 'resources/subscribe') {
    reject(exchange, 400, 'resources/subscribe needs an Mcp-Session-Id. Send initialize first.', request.id);
    return;
  }
  const revision = handshake ? undefined : findRevision(exchange.header('mcp-protocol-version'));
  const connection = session?.connection ?? new Connection(endpoint.service, anonymousPeer(revision ?? HTTP_DEFAULT));
  const channel = new PostChannel(exchange, accepts, endpoint, connection, session, stateless, request?.id);
  const { cluster } = endpoint;
  if (!admit(exchange, request ? [request] : [message].flat().filter(isRequest), endpoint, request?.id)) return;
  if (cluster && session && !request) {
    for (const one of [message].flat())
      if (isObject(one) && one.method === 'notifications/cancelled' && isObject(one.params))
        cluster.tell(session, { what: 'cancel', requestId: one.params.requestId }).catch(() => {});
  }
  dispatch(message, text, connection, channel);
}

/** Applies the limits on requests. Answers and cancellations always pass, since they end work. */
function admit(exchange: Exchange, requests: Request[], endpoint: Endpoint, id: RequestId | undefined): boolean {
  const auth = exchange.caller;
  const refusal = requests.length > 0 && endpoint.admit(auth, exchange, requests.length);
  if (!refusal) return true;
  const { error, status, seconds } = refusal;
  for (const { method, params } of requests)
    endpoint.service.logRequest?.({ method, params, auth, outcome: 'refused', code: error.code });
  rejectForNow(exchange, error, id, status, seconds);
  return false;
}

/** Faulty `_meta` is a 400, where the same code from a handler is not. */
function checkMeta(meta: unknown): ProtocolError | undefined {
  try {
    if (isObject(meta)) peerFromMeta(meta);
    return undefined;
  } catch (error) {
    return error as ProtocolError;
  }
}
