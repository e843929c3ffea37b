import type { GetPromptResult } from '@modelcontextprotocol/client';
import { andThen, type Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import { closest } from '../../base/options.js';
import { downgradeBlock } from '../../protocol/downgrade.js';
import { invalidParams } from '../../protocol/errors.js';
import type { Core } from '../catalogue/core.js';
import type { ToolEntry } from '../catalogue/entries.js';
import { adoptToolResult } from '../catalogue/tools.js';
import { toPromptResult } from '../results/prompt-results.js';
import { downgradeResult } from '../results/tool-results.js';
import { argumentsFor, judgeArguments } from '../runtime/arguments.js';
import type { ServedCall } from '../runtime/call.js';
import { throughLayers } from '../runtime/middleware.js';
import type { Procedure } from '../runtime/procedure.js';

export function toolOf(params: JsonObject, { core }: { core: Core }): ToolEntry | undefined {
  return core.catalogue.shelves.tool.entries.get(params.name as string);
}

export const CALL_TOOL: Procedure = {
  asks: true,
  failsAsResult: true,
  nameHeader: 'name',
  subject: (call) => toolOf(call.params, call)?.serves ?? call.params.name,
  redirect: (params, service) => toolOf(params, service)?.redirect?.(params, service),
  readsState: (params, service) => toolOf(params, service)?.readsState,
  follows: (call) => toolOf(call.params, call)?.follows,
  prepare: (call) => prepare('tool', call),
  run: (call) => invoke('tool', call),
  adopt: (value, call, calledNext) => adoptToolResult(value, toolOf(call.params, call), call, calledNext),
  downgrade: downgradeResult,
};

export const GET_PROMPT: Procedure = {
  asks: true,
  nameHeader: 'name',
  subject: ({ params }) => params.name,
  prepare: (call) => prepare('prompt', call),
  run: (call) => invoke('prompt', call),
  adopt: (value, { withhold }) => toPromptResult(value, withhold),
  downgrade: (result: GetPromptResult, revision) => ({
    ...result,
    messages: result.messages.map((one) => ({ ...one, content: downgradeBlock(one.content, revision) })),
  }),
};

function invoke(kind: 'tool' | 'prompt', call: ServedCall): Eventually<object> {
  const { name } = call.params;
  if (typeof name !== 'string') throw invalidParams(`${call.method} needs params.name, a string.`);
  const { entries } = call.core.catalogue.shelves[kind];
  const entry = entries.get(name);
  if (!entry) {
    // Middleware may hide names from a caller, and a suggestion would give them away.
    const meant =
      call.core.middleware.isEmpty && call.service.local && !call.auth ? closest(name, entries.keys()) : undefined;
    throw invalidParams(`There is no ${kind} "${name}".${meant ? ` Did you mean "${meant}"?` : ''}`);
  }
  const run = (): Eventually<object> => andThen(argumentsFor(entry, call), (input) => entry.run(input, call));
  if (entry.layers.length === 0 && !entry.scopes && !entry.wrappers?.length) return run();
  return andThen(call.judgement ? undefined : prepare(kind, call), () => throughLayers(entry, call, run));
}

/** No schema is run for a caller who lacks the scopes, since it may hold the author's code. */
function prepare(kind: 'tool' | 'prompt', call: ServedCall): Eventually<void> {
  const entry = call.core.catalogue.shelves[kind].entries.get(call.params.name as string);
  if (entry && call.hasScopes(entry.scopes)) return judgeArguments(entry, call);
}
