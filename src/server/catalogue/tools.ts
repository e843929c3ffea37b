import { andThen, type Eventually, isLater } from '../../base/eventually.js';
import { checkCount, checkOptions } from '../../base/options.js';
import { ToolError } from '../../protocol/errors.js';
import { isError } from '../../protocol/sendable.js';
import { findHeaderParameters } from '../../schema/header-parameters.js';
import { wrapInObject } from '../../schema/host-safe.js';
import { CompiledSchema, compileArguments, type Schema } from '../../schema/schema.js';
import type { ToolResult } from '../contract/content.js';
import type { Arguments, ToolHandler, ToolOptions } from '../contract/options.js';
import { keepTextInStep } from '../results/mirrors.js';
import { isData, toCheckedResult, toToolResult } from '../results/tool-results.js';
import { describeItem, type EntryCall, type ToolEntry } from './entries.js';

export const TOOL_OPTIONS = ['input', 'output', 'annotations', 'timeoutMs'];
const HINTS = ['title', 'readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'];

export function defineTool(
  name: string,
  options: ToolOptions,
  handler: ToolHandler,
  declared: readonly string[] = [],
): ToolEntry {
  const { where, listing, ...base } = describeItem('tool', name, options, handler, TOOL_OPTIONS, declared);
  const { annotations } = options;
  if (annotations !== undefined) checkOptions(annotations, HINTS, `${where}: annotations`);
  const notBoolean = Object.entries(annotations ?? {}).find(
    ([hint, value]) => value !== undefined && typeof value !== (hint === 'title' ? 'string' : 'boolean'),
  );
  if (notBoolean)
    throw new TypeError(
      `${where}: annotations.${notBoolean[0]} must be ${notBoolean[0] === 'title' ? 'a string' : 'true or false'}.`,
    );
  const input = compileArguments(options.input, `${where}: its input`);
  const output =
    options.output === undefined ? undefined : new CompiledSchema(options.output, 'output', `${where}: its output`);
  const inputSchema = input.json;
  const outputSchema = output && (output.isObject ? output.json : wrapInObject(output.json, 'result'));
  const { timeoutMs } = options;
  checkCount(timeoutMs, `${where}: timeoutMs`);

  const resultOf = (value: unknown, call: EntryCall): Eventually<ToolResult> =>
    output ? toCheckedResult(value, output, name, call) : toToolResult(value, call);

  function run(parsed: unknown, call: EntryCall): Eventually<ToolResult> {
    if (call.aborted) throw call.context.signal.reason;
    let returned = handler(parsed as Arguments<Schema>, call.contextAs(name));
    if (timeoutMs !== undefined && isLater(returned)) returned = withTimeout(returned, timeoutMs, call);
    return andThen(returned, (value) => {
      if (isError(value)) throw value;
      call.returned = value;
      return resultOf(value, call);
    });
  }

  return {
    ...base,
    kind: 'tool',
    listing: { ...listing, inputSchema, outputSchema, annotations },
    headers: findHeaderParameters(inputSchema, where),
    wrappers: [],
    check: (args) => input.check(args),
    resultOf,
    run,
  };
}

/**
 * Makes a result of what middleware or a wrapper returned for a tool. Their own data, as from a cache, passes the
 * tool's `output` too. `isDerived` tells whether the value may be a changed result.
 */
export function adoptToolResult(
  value: unknown,
  tool: ToolEntry | undefined,
  call: EntryCall,
  isDerived: boolean,
): Eventually<ToolResult> {
  if (isData(value, isDerived)) return tool?.resultOf?.(value, call) ?? toToolResult(value, call, isDerived);
  const result = toToolResult(value, call, isDerived);
  return isDerived && call.handedOn && typeof value === 'object'
    ? keepTextInStep(result, call.handedOn.value())
    : result;
}

function withTimeout<T>(work: PromiseLike<T>, ms: number, call: EntryCall): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      const reason = new ToolError(
        `"${call.context.params.name}" was stopped after ${ms / 1000} s. Its work may be partly done.`,
      );
      if (!call.asker) call.linger(work);
      reject(reason);
      call.abort(reason);
    }, ms);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
