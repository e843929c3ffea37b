import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject } from '../../base/json.js';
import { isError } from '../../protocol/sendable.js';
import type { MethodEntry } from '../catalogue/extensions.js';
import { argumentsFor, currentArguments, judgeArguments } from '../runtime/arguments.js';
import type { ServedCall } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import type { Procedure } from '../runtime/procedure.js';

/** How a method that an extension has added is served. Its parameters are judged as a tool's arguments are. */
export function addedProcedure(entry: MethodEntry): Procedure {
  const { method, input } = entry;
  const judged = input && { ...entry, check: (params: JsonObject) => input.check(params) };

  function prepare(call: ServedCall): Eventually<void> {
    if (judged && !call.judgement && call.hasScopes(entry.scopes)) return judgeArguments(judged, call);
  }

  function run(call: ServedCall): Eventually<object> {
    const params = judged ? argumentsFor(judged, call) : currentArguments(call);
    return andThen(method.run(params as JsonObject, call.context, call), (value = {}) => {
      if (isError(value)) throw value;
      const result = call.toJson(value, 'result');
      if (isObject(result)) return result;
      throw new TypeError(`The method ${call.method} must return an object, such as { items }, or nothing.`);
    });
  }

  return {
    takesParams: true,
    nameHeader: method.nameHeader,
    follows: () => method.follows,
    prepare,
    run: (call) => andThen(prepare(call), () => throughLayers(entry, call, () => run(call))),
  };
}
