import { byteLength, formatBytes } from '../../base/bytes.js';
import { CODES, ProtocolError } from '../../protocol/errors.js';
import { encodeError, idOf, parse } from '../../protocol/jsonrpc.js';
import type { Channel } from '../contract/channel.js';

/** Collects the replies to a batch, and sends them as one array that stays within `limit` bytes. */
export function batchChannel(size: number, outer: Channel, limit: number): Channel {
  const replies: string[] = [];
  const cancels: (() => void)[] = [];
  let left = size;
  let room = limit;
  return {
    streams: outer.streams,
    auth: outer.auth,
    address: outer.address,
    request: () => outer.request?.(),
    send: (json, expendable) => outer.send(json, expendable),
    wait(cancel) {
      if (cancels.push(cancel) > 1) return;
      outer.wait?.(() => {
        for (const each of cancels) each();
      });
    },
    reply(json) {
      if (json !== undefined) {
        const bytes = byteLength(json);
        const fits = bytes <= room;
        if (fits) room -= bytes;
        replies.push(fits ? json : encodeError(idOf(parse(json)), overflow(limit)));
      }
      if (--left === 0) outer.reply(replies.length > 0 ? `[${replies.join(',')}]` : undefined);
    },
  };
}

function overflow(limit: number): ProtocolError {
  return new ProtocolError(
    CODES.internal,
    `The request ran, but the batch's replies are over the limit of ${formatBytes(limit)}.`,
  );
}
