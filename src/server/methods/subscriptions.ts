import { atExpiry } from '../../auth/caller.js';
import { isObject } from '../../base/json.js';
import { demandTasks } from '../../extensions/tasks/extension.js';
import { invalidParams } from '../../protocol/errors.js';
import { encodeMessage } from '../../protocol/jsonrpc.js';
import { LIMITS } from '../../protocol/limits.js';
import { META } from '../../protocol/peer.js';
import { normalizeUri } from '../../protocol/uri-template.js';
import type { Changes, ListName, Topic } from '../catalogue/changes.js';
import { checkSubscribable, checkUri } from '../catalogue/resources.js';
import type { Call } from '../runtime/call.js';

export const LIST_NAMES: readonly ListName[] = ['tools', 'prompts', 'resources'];

/** What one client wants to be told about. */
export class Subscription {
  /** For a resource, its URI as the client spelt it. */
  readonly #topics = new Map<Topic, string | undefined>();
  #uris = 0;

  constructor(
    readonly changes: Changes,
    readonly send: (json: string) => void,
    readonly _meta?: object,
  ) {}

  get hasResources(): boolean {
    return this.#uris > 0;
  }

  addList(list: ListName): void {
    this.#topics.set(list, undefined);
    this.changes.on(list, this.#tell);
  }

  /** Tells whether it is new. */
  addResource(given: unknown): boolean {
    const uri = checkUri(given);
    const topic: Topic = `uri:${normalizeUri(uri)}`;
    if (this.#topics.has(topic)) return false;
    if (this.#uris >= LIMITS.subscriptions)
      throw invalidParams(`A client can subscribe to at most ${LIMITS.subscriptions} resources.`);
    this.#uris++;
    this.#topics.set(topic, uri);
    this.changes.on(topic, this.#tell);
    return true;
  }

  /** Tells whether it was there. */
  removeResource(given: unknown): boolean {
    const topic: Topic = `uri:${normalizeUri(checkUri(given))}`;
    if (!this.#topics.delete(topic)) return false;
    this.#uris--;
    this.changes.off(topic, this.#tell);
    return true;
  }

  end(): void {
    for (const topic of this.#topics.keys()) this.changes.off(topic, this.#tell);
  }

  readonly #tell = (topic: Topic): void => {
    const uri = this.#topics.get(topic);
    const { _meta } = this;
    if (uri !== undefined) this.send(encodeMessage('notifications/resources/updated', { _meta, uri }));
    else this.send(encodeMessage(`notifications/${topic}/list_changed`, _meta && { _meta }));
  };
}

/** `subscriptions/listen`: a request that stays open until the client cancels it or the server shuts down. */
export function listen(call: Call): Promise<object> {
  const {
    round,
    params: { notifications: filter },
  } = call;
  const uris = isObject(filter) ? filter.resourceSubscriptions : undefined;
  if (!isObject(filter) || (uris !== undefined && !Array.isArray(uris))) {
    throw invalidParams('subscriptions/listen needs params.notifications, such as { "toolsListChanged": true }.');
  }
  if (!round?.channel.streams)
    throw invalidParams('subscriptions/listen needs a client that accepts text/event-stream.');
  if (filter.taskIds !== undefined) demandTasks(call);
  const _meta = { [META.subscription]: round.id };
  const subscription = new Subscription(call.core.catalogue.changes, (json) => round.channel.send(json), _meta);
  const { listening } = call.connection.service;
  let finish: () => void;
  const forgetExpiry = atExpiry(call.auth, () => finish());
  return new Promise<object>((resolve) => {
    finish = () => {
      // A pipe has no stream to close, so there the end is also announced.
      if (call.round) {
        call.finish({ _meta });
        call.connection.push?.(encodeMessage('notifications/cancelled', { requestId: round.id, _meta }));
      }
      resolve({ _meta });
    };
    const lists = LIST_NAMES.filter((list) => filter[`${list}ListChanged`] === true);
    for (const list of lists) subscription.addList(list);
    for (const uri of uris ?? []) subscription.addResource(checkSubscribable(uri, call));
    const agreed = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
    call.notify('notifications/subscriptions/acknowledged', {
      _meta,
      notifications: { ...agreed, resourceSubscriptions: uris },
    });
    listening.add(finish);
    call.signal.addEventListener('abort', () => {
      subscription.end();
      finish();
    });
  }).finally(() => {
    forgetExpiry();
    listening.delete(finish);
    subscription.end();
  });
}
