import type { ToolAnnotations } from '@modelcontextprotocol/client';
import { andThen, type Eventually, isLater } from '../../base/eventually.js';
import { checkCount, checkOptions } from '../../base/options.js';
import { runReplayed } from '../../extensions/reruns/rerun.js';
import { checkTaskOptions, expandTask, type TaskOptions } from '../../extensions/tasks/tool.js';
import { ToolError } from '../../protocol/errors.js';
import { isError } from '../../protocol/sendable.js';
import { findHeaderParameters } from '../../schema/header-parameters.js';
import { wrapInObject } from '../../schema/host-safe.js';
import { type Accepted, CompiledSchema, compileArguments, type Parsed, type Schema } from '../../schema/schema.js';
import type { Context } from '../context/context.js';
import { EXTEND, type ToolExtension } from '../extension.js';
import type { CombinedResult } from '../results/content.js';
import { type ToolResult, toCheckedResult, toToolResult } from '../results/tool-results.js';
import type { Call } from '../runtime/call.js';
import { describeItem, type Entry, type ItemOptions, type ToolEntry } from './entries.js';

export interface ToolOptions<Input = Schema, Output = Schema> extends ItemOptions {
  /** The arguments: an object schema. Leave it out for a tool that takes none. */
  input?: Input;
  /** What the handler returns. The value is checked against it, and keys that it lacks are dropped. */
  output?: Output;
  /** Hints by which hosts decide whether to ask the user before a call. */
  annotations?: ToolAnnotations;
  /** An `App` from `tsugite/apps`, whose page the person sees while the model reads the result. */
  app?: ToolExtension;
  /** The path of the app's first page. Default: `/`, with the arguments as its query. */
  page?: (input: Arguments<NoInfer<Input>>) => string;
  /** Lets it take longer than hosts wait, as a task. */
  task?: boolean | TaskOptions;
  /** Runs it again for each round of questions, for where no process outlives a request. */
  replay?: boolean;
  /** Fails the call and aborts its signal after this long, waits for answers included. Default: no limit. */
  timeoutMs?: number;
}

/** The first parameter of a handler whose `input` is `Input`. */
export type Arguments<Input> = Input extends undefined ? Record<never, never> : Parsed<Input>;

type Returned<Output> = Output extends undefined
  ? unknown
  : Accepted<Output> | CombinedResult<Accepted<Output>> | ToolResult;

export type ToolHandler<Input = Schema, Output = undefined, Vars = Record<string, unknown>> = (
  args: Arguments<Input>,
  ctx: Context<Vars>,
) => Eventually<Returned<Output>>;

const HINTS = ['title', 'readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'];

export function defineTool(name: string, options: ToolOptions, handler: ToolHandler): ToolEntry {
  const { where, listing, ...base } = describeItem('tool', name, options, handler, [
    'input',
    'output',
    'annotations',
    'app',
    'page',
    'task',
    'replay',
    'timeoutMs',
  ]);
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
  const { app, page } = options;
  if (app !== undefined && typeof app?.[EXTEND] !== 'function')
    throw new TypeError(`${where} needs an App from 'tsugite/apps' as its app.`);
  if (page !== undefined && (!app || typeof page !== 'function'))
    throw new TypeError(`${where}: page is a function of the input, and needs an app.`);

  const { replay, timeoutMs } = options;
  const task = options.task ? checkTaskOptions(options.task, where) : undefined;
  checkCount(timeoutMs, `${where}: timeoutMs`);
  if (task && replay)
    throw new TypeError(`${where} cannot have both task and replay: a task needs a process that outlives the request.`);

  const resultOf = (value: unknown, { withhold }: Call): Eventually<ToolResult> =>
    output ? toCheckedResult(value, output, name, withhold) : toToolResult(value, withhold);

  function handle(parsed: unknown, call: Call, observe: Parameters<ToolEntry['run']>[2]): Eventually<object> {
    if (call.aborted) throw call.signal.reason;
    let returned = handler(parsed as Arguments<Schema>, call.contextAs(name));
    if (timeoutMs !== undefined && isLater(returned)) returned = withTimeout(returned, timeoutMs, call);
    return andThen(returned, (value) => {
      if (isError(value)) throw value;
      observe?.(parsed, value);
      return resultOf(value, call);
    });
  }

  /** What has to come between valid arguments and the handler. */
  let begin = handle;
  if (replay) begin = (parsed, call, observe) => runReplayed(call, () => handle(parsed, call, observe));
  else if (task && !task.start)
    begin = (parsed, call, observe) => call.context.startTask().then(() => handle(parsed, call, observe));

  function expand(tool: ToolEntry): Entry[] {
    const [itself, ...more] = task
      ? expandTask(tool, task, (waiter, its) => defineTool(waiter, its, () => {}))
      : [tool];
    return [...(app ? app[EXTEND](itself, page) : [itself]), ...more];
  }

  return {
    ...base,
    kind: 'tool',
    listing: { ...listing, inputSchema, outputSchema, annotations },
    headers: findHeaderParameters(inputSchema, where),
    replays: replay,
    expand: app || task ? expand : undefined,
    check: (args) => input.check(args),
    resultOf,
    run: begin,
  };
}

function withTimeout<T>(work: PromiseLike<T>, ms: number, call: Call): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      const reason = new ToolError(
        `"${call.params.name}" was stopped after ${ms / 1000} s. Its work may be partly done.`,
      );
      // A rerun tool's handler is left suspended for good when its round ends.
      if (!call.replay) call.connection.service.handlers.linger(call, work);
      reject(reason);
      call.abort(reason);
    }, ms);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
