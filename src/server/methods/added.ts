import { andThen, type Eventually } from '../../base/eventually.js';
import { isObject, type JsonObject, sortedJson } from '../../base/json.js';
import { invalidParams } from '../../protocol/errors.js';
import { isError } from '../../protocol/sendable.js';
import type { MethodEntry } from '../catalogue/extensions.js';
import type { ServedCall } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import type { Procedure } from '../runtime/procedure.js';

/** How a method that an extension has added is served. */
export function addedProcedure(entry: MethodEntry): Procedure {
  const { nameHeader, follows } = entry.method;
  return {
    nameHeader,
    follows: () => follows,
    prepare: (call) => prepare(entry, call),
    run: (call) =>
      andThen(call.judgement ? undefined : prepare(entry, call), () =>
        throughLayers(entry, call, () => run(entry, call)),
      ),
  };
}

function paramsOf({ params: { _meta, ...params } }: ServedCall): JsonObject {
  return params;
}

/** As for a tool's arguments, middleware sees the parameters that the handler gets, and a fault waits for `next()`. */
function prepare(entry: MethodEntry, call: ServedCall): Eventually<void> {
  if (!entry.input || !call.hasScopes(entry.scopes)) return undefined;
  const { _meta } = call.params;
  return andThen(entry.input.check(paramsOf(call)), (checked) => {
    const params = checked.issues ? checked.repaired : checked.value;
    if (!isObject(params)) throw new TypeError(`The input of ${call.method} must give an object.`);
    call.params = _meta === undefined ? params : { ...params, _meta };
    if (!checked.issues) call.judgement = { entry, isValid: true };
    else {
      const error = invalidParams(`Invalid parameters for ${call.method}:\n- ${checked.lines.join('\n- ')}`);
      const judged = sortedJson(params);
      const reconsider = (): Eventually<void> =>
        judged === sortedJson(paramsOf(call)) ? undefined : prepare(entry, call);
      call.judgement = { entry, isValid: false, error, reconsider };
    }
  });
}

function run({ method, extension }: MethodEntry, call: ServedCall): Eventually<object> {
  call.service.extensions.demandStarted([extension]);
  if (call.judgement?.isValid === false) throw call.judgement.error;
  return andThen(method.run(paramsOf(call), call.context, call), (value = {}) => {
    if (isError(value)) throw value;
    const result = call.toJson(value, 'result');
    if (isObject(result)) return result;
    throw new TypeError(`The method ${call.method} must return an object, such as { items }, or nothing.`);
  });
}
