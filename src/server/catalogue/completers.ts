import { checkFunction, checkOptions } from '../../base/options.js';
import type { Completer } from '../contract/options.js';
import type { Completers, Suggest } from './entries.js';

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
    checkFunction(completer, `${where}: complete.${name}`);
    completers.set(name, (typed, others, call, own) => completer(typed, call.contextAs(own), others));
  }
  return completers;
}
