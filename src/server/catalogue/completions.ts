import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject } from '../../base/json.js';
import { checkOptions } from '../../base/options.js';
import { invalidParams } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Context } from '../context/context.js';
import type { Call } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';

/** Suggests values for what the user has typed. `others` holds the arguments that they have filled in already. */
export type Completer<Vars = Record<string, unknown>> = (
  typed: string,
  ctx: Context<Vars>,
  others: Record<string, string>,
) => Eventually<Iterable<string | number>>;

/** `name` is what the server that it was added to calls the prompt. */
type Suggest = (typed: string, others: Record<string, string>, call: Call, name?: string) => ReturnType<Completer>;

export type Completers = Pick<ReadonlyMap<string, Suggest>, 'get'>;

/** The given completers, and one for each other argument that has fixed choices. */
export function collectCompleters(
  given: Record<string, Completer | undefined> | undefined,
  choices: ReadonlyMap<string, unknown[]>,
  where: string,
): Completers {
  if (given !== undefined) checkOptions(given, [...choices.keys()], `${where}: complete`);
  const completers = new Map<string, Suggest>();
  for (const [name, values] of choices) {
    const texts = values.filter((value) => value !== null).map(String);
    completers.set(name, (typed) => texts.filter((text) => text.toLowerCase().startsWith(typed.toLowerCase())));
  }
  for (const [name, completer] of Object.entries(given ?? {})) {
    if (typeof completer !== 'function') throw new TypeError(`${where}: complete.${name} must be a function.`);
    completers.set(name, (typed, others, call, own) => completer(typed, call.contextAs(own), others));
  }
  return completers;
}

/** The name of the prompt, or the URI template, that a completion request is about. */
export function completionSubject({ params: { ref } }: Call): unknown {
  return isObject(ref) ? (ref.type === 'ref/prompt' ? ref.name : ref.uri) : undefined;
}

export function complete(call: Call): Eventually<object> {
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
    andThen(completer?.(typed, others, call, entry.layers.at(-1)?.name) ?? [], (found) => {
      const values = Array.from(found, String);
      const hasMore = values.length > LIMITS.completions;
      return { completion: { values: values.slice(0, LIMITS.completions), total: values.length, hasMore } };
    }),
  );
}
