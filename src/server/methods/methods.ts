import { andThen } from '../../base/eventually.js';
import { UNCACHED } from '../../protocol/cache-hints.js';
import { checkLogLevel } from '../../protocol/peer.js';
import type { Revision } from '../../protocol/revisions.js';
import { checkUri, normalizeUri } from '../../protocol/uri-template.js';
import type { Core } from '../catalogue/core.js';
import { existsIn } from '../catalogue/extensions.js';
import type { ItemKind } from '../contract/items.js';
import type { MethodName } from '../contract/methods.js';
import type { ServedCall } from '../runtime/call.js';
import type { Procedure } from '../runtime/procedure.js';
import { addedProcedure } from './added.js';
import { complete, completionSubject } from './completion.js';
import { CALL_TOOL, GET_PROMPT } from './invocation.js';
import { discover, initialize } from './lifecycle.js';
import { list } from './lists.js';
import { checkSubscribable, READ_RESOURCE, resourceSubject } from './resources.js';
import { listen } from './subscriptions.js';

const listing = (kind: ItemKind): Procedure => ({
  run: (call) => list(kind, call),
  downgrade: (result: object, revision) => (revision.stateless ? { ...UNCACHED, ...result } : result),
});

/** A method by which a client with a handshake sets something for its session. */
function setting(read: (call: ServedCall) => [setting: string, value: string | undefined]): Procedure {
  return {
    stateless: false,
    subject: resourceSubject,
    run(call) {
      const [name, value] = read(call);
      call.connection.applySetting(name, value);
      return andThen(call.connection.share?.(name, value), () => ({}));
    },
  };
}

const topicOf = ({ params }: ServedCall): string => `uri:${normalizeUri(checkUri(params.uri))}`;

/** The methods that the protocol itself defines. */
export const METHODS: ReadonlyMap<string, Procedure> = new Map(
  Object.entries<Procedure>({
    'tools/call': CALL_TOOL,
    'prompts/get': GET_PROMPT,
    'resources/read': READ_RESOURCE,
    'tools/list': listing('tool'),
    'prompts/list': listing('prompt'),
    'resources/list': listing('resource'),
    'resources/templates/list': listing('template'),
    'completion/complete': { subject: completionSubject, run: complete },
    'subscriptions/listen': { stateless: true, follows: () => true, run: listen },
    'server/discover': { stateless: true, run: discover },
    initialize: { stateless: false, run: initialize },
    ping: { stateless: false, run: () => ({}) },
    'resources/subscribe': setting((call) => [topicOf(call), checkSubscribable(call.params.uri, call)]),
    'resources/unsubscribe': setting((call) => [topicOf(call), undefined]),
    'logging/setLevel': setting(({ params }) => ['level', checkLogLevel(params.level)]),
  } satisfies Partial<Record<MethodName, Procedure>>),
);

/** How a server serves a method, if it or one of its extensions has it. */
export function procedureOf(method: string, { catalogue }: Core, revision: Revision): Procedure | undefined {
  const own = METHODS.get(method);
  if (own) return own;
  const added = catalogue.extensions.methods.get(method);
  return added && existsIn(added.extension, revision) ? addedProcedure(added) : undefined;
}
