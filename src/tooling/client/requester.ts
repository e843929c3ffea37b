import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';

/** Sends requests as they are and gives replies as they came, where the official client would refuse a faulty one. */
export class Requester {
  readonly #waiting = new Map<unknown, (reply: JsonObject) => void>();
  #ended = false;
  #lastId = 0;

  constructor(
    readonly transport: Transport,
    onRequest?: (request: JsonObject) => void,
  ) {
    transport.onmessage = (message: JsonObject) => {
      if (message.method === undefined) this.#waiting.get(message.id)?.(message);
      else if (message.id !== undefined) onRequest?.(message);
    };
    transport.onclose = () => {
      this.#ended = true;
      for (const settle of this.#waiting.values()) settle(ENDED);
    };
  }

  /** Never rejects. Where no reply came, `error` is a string that says why. */
  request(sent: JsonObject, timeoutMs: number, headers?: Record<string, string>): Promise<JsonObject> {
    if (this.#ended) return Promise.resolve(ENDED);
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const timer = setTimeout(
        () => settle({ error: `No reply came in ${Math.round(timeoutMs / 100) / 10} s.` }),
        timeoutMs,
      );
      const settle = (reply: JsonObject): void => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve(reply);
      };
      this.#waiting.set(id, settle);
      this.transport
        .send({ jsonrpc: '2.0', ...sent, id } as JSONRPCMessage, { headers })
        .catch((error) => settle({ error: messageOf(error) }));
    });
  }

  /** Sends what has no reply. */
  tell(sent: JsonObject): Promise<void> {
    return this.transport.send({ ...sent, jsonrpc: '2.0' } as JSONRPCMessage).catch(() => {});
  }
}

const ENDED = { error: 'The server ended.' };
