import { andThen, type Eventually, isLater } from '../../base/eventually.js';
import { isObject, type JsonObject, weigh } from '../../base/json.js';
import { CODES, invalidParams, invalidRequest, ProtocolError, ToolError } from '../../protocol/errors.js';
import { classify, encodeError, idOf, type Request, type Response } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { META, missingMeta, type Peer, peerFromHandshake, peerFromMeta } from '../../protocol/peer.js';
import type { Channel } from '../contract/channel.js';
import { procedureOf } from '../methods/methods.js';
import { keepDigits, roundedIn } from '../runtime/arguments.js';
import type { ServedCall } from '../runtime/call.js';
import type { Connection } from '../runtime/connection.js';
import { bytesHeldBy } from '../runtime/handlers.js';
import { through } from '../runtime/middleware.js';
import { batchChannel } from './batch.js';
import { DispatchedCall } from './call.js';

/**
 * Takes one message, as `parse` read it from `text`. It never throws, and `channel.reply` is called exactly
 * once: before it returns, unless a handler waits.
 */
export function dispatch(message: unknown, text: string, connection: Connection, channel: Channel): void {
  // A short message cannot nest too deep, and is not worth weighing.
  const weight = text.length > 2 * LIMITS.depth ? weigh(message) : 8 * text.length;
  if (weight === Number.POSITIVE_INFINITY) {
    refuse(message, invalidRequest(`The message nests deeper than ${LIMITS.depth} levels.`), connection, channel);
    return;
  }
  if (!(message instanceof ProtocolError)) keepDigits(message, text);
  if (!Array.isArray(message)) {
    dispatchOne(message, text, weight, connection, channel);
    return;
  }
  const { revision } = connection.peer;
  if (!revision.batches) {
    refuse(
      undefined,
      invalidRequest('Only revision 2025-03-26 has batches. Send each message by itself.'),
      connection,
      channel,
    );
  } else if (message.length === 0 || message.length > LIMITS.batch) {
    refuse(undefined, invalidRequest(`A batch holds from 1 to ${LIMITS.batch} messages.`), connection, channel);
  } else {
    const collector = batchChannel(message.length, channel, connection.service.core.limits.resultBytes);
    for (const one of message) {
      if (standsAlone(one))
        refuse(one, invalidRequest('This request cannot be part of a batch.'), connection, collector);
      else dispatchOne(one, JSON.stringify(one), weigh(one), connection, collector);
    }
  }
}

/** A handshake, or a request of a revision that has no batches. */
function standsAlone(message: unknown): boolean {
  if (!isObject(message)) return false;
  const meta = isObject(message.params) ? message.params._meta : undefined;
  return message.method === 'initialize' || (isObject(meta) && META.version in meta);
}

function dispatchOne(message: unknown, text: string, weight: number, connection: Connection, channel: Channel): void {
  const kind = classify(message);
  if (kind === 'request') {
    let call: ServedCall | undefined;
    try {
      call = open(message as Request, text, connection, channel);
    } catch (error) {
      refuse(message, error instanceof ProtocolError ? error : failure(error, connection), connection, channel);
    }
    if (call) run(call, weight);
    return;
  }
  if (kind instanceof ProtocolError) {
    refuse(message, kind, connection, channel);
    return;
  }
  const { method, params } = message as Request;
  if (kind === 'response') connection.settle(message as Response);
  else if (method === 'notifications/cancelled') {
    connection.cancel(
      params?.requestId,
      typeof params?.reason === 'string' ? params.reason : 'The client cancelled the call.',
    );
  }
  channel.reply();
}

export function refuse(message: unknown, error: ProtocolError, connection: Connection, channel: Channel): void {
  const { method, params } = isObject(message) ? message : ({} as JsonObject);
  connection.service.logRequest?.({ method, params, auth: channel.auth, outcome: 'error', code: error.code });
  channel.reply(encodeError(idOf(message), error, connection.handshakeRevision), error.code);
}

/** An extension's code has failed before there was a call. */
function failure(error: unknown, { service }: Connection): ProtocolError {
  if (error instanceof ToolError) return invalidParams(error.message);
  service.report('A request failed', { error });
  return new ProtocolError(CODES.internal, 'The server failed. Its log has the error.');
}

/** Works out who is calling and what for. It gives no call for a retry, which goes to the handler that waits for it. */
function open(
  { id, method, params: given }: Request,
  text: string,
  connection: Connection,
  channel: Channel,
): ServedCall | undefined {
  const params = given ?? {};
  const meta = params._meta ?? {};
  if (!isObject(meta)) throw invalidParams('params._meta must be an object.');
  const { service } = connection;
  let peer: Peer = peerFromMeta(meta) ?? connection.peer;
  const { stateless } = peer.revision;
  const procedure = procedureOf(method, service.core, peer.revision);
  if (procedure?.stateless && !stateless && !connection.handshakeRevision) throw missingMeta(META.version);
  if (!procedure || procedure.stateless === !stateless) {
    throw new ProtocolError(CODES.methodNotFound, `There is no method "${method}" in revision ${peer.revision.name}.`);
  }
  if (method === 'initialize') {
    // Not left to the method: middleware may delay that, and the next message already needs the revision.
    peer = peerFromHandshake(params);
    connection.shakeHands(peer);
  }
  const round = { id, connection, channel, meta, startedAt: service.logRequest && performance.now() };
  const meant = procedure.redirect?.(params, service) ?? params;
  if (stateless && procedure.asks) {
    if (params.inputResponses !== undefined && !isObject(params.inputResponses))
      throw invalidParams('params.inputResponses must be an object.');
    if (params.requestState !== undefined && !procedure.readsState?.(meant, service)) {
      service.waiting.resume(method, params, round);
      return undefined;
    }
  }
  const call = new DispatchedCall(method, procedure, meant, peer, text, round);
  call.rounded = roundedIn(params, procedure.takesParams);
  return call;
}

function run(call: ServedCall, weight: number): void {
  const { handlers, extensions } = call.service;
  const bytes = bytesHeldBy(call.text.length, weight);
  let outcome: Eventually<object>;
  try {
    admit(call, bytes);
    outcome = extensions.starting ? extensions.starting.then(() => serve(call)) : serve(call);
  } catch (error) {
    if (!call.writes?.areOpen) {
      call.fail(error);
      call.release();
      return;
    }
    outcome = Promise.reject(error);
  }
  if (!isLater(outcome) && !call.writes?.areOpen) {
    void call.writes?.settle();
    call.finish(outcome);
    call.release();
    return;
  }
  call.wait();
  handlers.start(call, bytes);
  void conclude(call, outcome);
}

function admit(call: ServedCall, bytes: number): void {
  const refusal = call.service.handlers.refusal(call, bytes);
  if (!refusal) return;
  const { message, isTooMany } = refusal;
  call.wasRefused = true;
  if (isTooMany) call.round?.channel.throttle?.(1);
  throw call.procedure.failsAsResult && !isTooMany
    ? new ToolError(message)
    : new ProtocolError(CODES.internal, message);
}

function serve(call: ServedCall): Eventually<object> {
  const { procedure } = call;
  if (call.aborted) throw call.signal.reason;
  if (call.core.middleware.isEmpty) return procedure.run(call);
  return andThen(procedure.prepare?.(call), () => through(call, () => procedure.run(call)));
}

async function conclude(call: ServedCall, outcome: Eventually<object>): Promise<void> {
  try {
    const result = await outcome;
    if (call.writes) await call.writes.settle();
    call.finish(result);
  } catch (error) {
    // At once, since the error may be that a write is taking too long.
    call.fail(error);
    if (call.writes?.areOpen) call.service.handlers.expectEnd(call);
    if (call.writes) await call.writes.settle().catch((unheard: unknown) => call.disclose(unheard));
  } finally {
    call.release();
  }
}
