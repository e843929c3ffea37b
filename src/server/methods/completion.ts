import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { invalidParams } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { ServedCall } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';

/** The name of the prompt, or the URI template, that a completion request is about. */
export function completionSubject({ params: { ref } }: ServedCall): unknown {
  return isObject(ref) ? (ref.type === 'ref/prompt' ? ref.name : ref.uri) : undefined;
}

export function complete(call: ServedCall): Eventually<object> {
  const { ref, argument, context } = call.params;
  const key = completionSubject(call);
  if (!isObject(ref) || typeof key !== 'string' || !isObject(argument) || typeof argument.value !== 'string') {
    throw invalidParams('completion/complete needs params.ref, and params.argument with a name and a value.');
  }
  const { shelves } = call.core.catalogue;
  const isPrompt = ref.type === 'ref/prompt';
  const entry = isPrompt
    ? shelves.prompt.entries.get(key)
    : (shelves.template.entries.get(key) ?? shelves.resource.entries.get(key));
  if (!entry) throw invalidParams(`There is no ${isPrompt ? 'prompt' : 'resource template'} "${key}".`);
  const typed = argument.value;
  const completer = entry.kind === 'resource' ? undefined : entry.completers.get(argument.name as string);
  const others = isObject(context) && isObject(context.arguments) ? (context.arguments as Record<string, string>) : {};
  return throughLayers(entry, call, () =>
    andThen(completer?.(typed, others, call, isPrompt ? entry.ownName : undefined) ?? [], (found) => {
      const values = Array.from(found, String);
      const hasMore = values.length > LIMITS.completions;
      return { completion: { values: values.slice(0, LIMITS.completions), total: values.length, hasMore } };
    }),
  );
}
