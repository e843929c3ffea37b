import { CODES, invalidParams, invalidRequest, ProtocolError } from '../protocol/errors.js';
import { isLater } from '../protocol/eventually.js';
import { isObject } from '../protocol/json.js';
import { classify, encodeError, idOf, type Request, type Response } from '../protocol/jsonrpc.js';
import { LIMITS } from '../protocol/limits.js';
import { META, missingMeta, type Peer, peerFromHandshake, peerFromMeta } from '../protocol/peer.js';
import { batchChannel } from './batch.js';
import { Call, type Channel } from './call.js';
import type { Connection } from './connection.js';
import { through } from './middleware.js';
import { ROUTES } from './routes.js';

/**
 * Takes one message, as `parse` read it from `text`. It never throws, and `channel.reply` is called exactly
 * once: before it returns, unless a handler waits.
 */
export function dispatch(message: unknown, text: string, connection: Connection, channel: Channel): void {
  if (!Array.isArray(message)) {
    dispatchOne(message, text, connection, channel);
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
      else dispatchOne(one, text, connection, collector);
    }
  }
}

/** A handshake, or a request of a revision that has no batches. */
function standsAlone(message: unknown): boolean {
  if (!isObject(message)) return false;
  const meta = isObject(message.params) ? message.params._meta : undefined;
  return message.method === 'initialize' || (isObject(meta) && META.version in meta);
}

function dispatchOne(message: unknown, text: string, connection: Connection, channel: Channel): void {
  const kind = classify(message, text.length);
  if (kind === 'request') {
    let call: Call | undefined;
    try {
      call = open(message as Request, text, connection, channel);
    } catch (error) {
      refuse(message, error as ProtocolError, connection, channel);
    }
    if (call) run(call);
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
  channel.reply(encodeError(idOf(message), error, connection.handshakeRevision), error.code);
}

/** Works out who is calling and what for. It gives no call for a retry, which goes to the handler that waits for it. */
function open(
  { id, method, params: given }: Request,
  text: string,
  connection: Connection,
  channel: Channel,
): Call | undefined {
  const params = given ?? {};
  const meta = params._meta ?? {};
  if (!isObject(meta)) throw invalidParams('params._meta must be an object.');
  const route = ROUTES.get(method);
  let peer: Peer = peerFromMeta(meta) ?? connection.peer;
  const { stateless } = peer.revision;
  if (route?.stateless && !stateless && !connection.handshakeRevision) throw missingMeta(META.version);
  if (!route || route.stateless === !stateless) {
    throw new ProtocolError(CODES.methodNotFound, `There is no method "${method}" in revision ${peer.revision.name}.`);
  }
  if (method === 'initialize') {
    // Not left to the route: middleware may delay that, and the next message already needs the revision.
    peer = peerFromHandshake(params);
    connection.shakeHands(peer);
  }
  const round = { id, connection, channel, meta };
  const { core } = connection.service;
  const meant = route.redirect?.(params, core) ?? params;
  if (stateless && route.asks) {
    if (params.inputResponses !== undefined && !isObject(params.inputResponses))
      throw invalidParams('params.inputResponses must be an object.');
    if (
      params.requestState !== undefined &&
      !(method === 'tools/call' && core.catalogue.shelves.tool.entries.get(meant.name as string)?.replays)
    ) {
      connection.service.waiting.resume(method, params, round);
      return undefined;
    }
  }
  return new Call(method, route, meant, peer, text, round);
}

function run(call: Call): void {
  const { middleware } = call.core;
  let outcome: object;
  try {
    outcome = middleware.length === 0 ? call.route.run(call) : through(middleware, call, () => call.route.run(call));
  } catch (error) {
    call.fail(error);
    return;
  }
  if (!isLater<object>(outcome)) {
    call.finish(outcome);
    return;
  }
  call.wait();
  outcome.then(
    (result) => call.finish(result),
    (error: unknown) => call.fail(error),
  );
}
