import { atExpiry } from '../../auth/caller.js';
import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { invalidParams } from '../../protocol/errors.js';
import { encodeMessage } from '../../protocol/jsonrpc.js';
import { META } from '../../protocol/peer.js';
import { LIST_NAMES } from '../catalogue/changes.js';
import type { ServedCall } from '../runtime/call.js';
import { Subscription } from '../runtime/subscription.js';
import { checkSubscribable } from './resources.js';

/** `subscriptions/listen`: a request that stays open until the client cancels it or the server shuts down. */
export function listen(call: ServedCall): Eventually<object> {
  const { notifications } = call.params;
  const filter = isObject(notifications) ? notifications : {};
  let checked: Eventually<unknown>;
  for (const { subscriptions = {} } of call.core.catalogue.extensions.all)
    for (const [key, check] of Object.entries(subscriptions))
      if (filter[key] !== undefined) checked = andThen(checked, () => check(filter[key], call));
  return andThen(checked, () => subscribe(call));
}

function subscribe(call: ServedCall): Promise<object> {
  call.signal.throwIfAborted();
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
  const _meta = { [META.subscription]: round.id };
  const subscription = new Subscription(call.core.catalogue.changes, (json) => round.channel.send(json), _meta);
  const { listening } = call.service;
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
