import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Checked } from '../../schema/schema.js';
import type { Call, Service } from './call.js';
import type { ToolResult } from './content.js';

export type ItemKind = 'tool' | 'prompt' | 'resource' | 'template';

/** A tool, a prompt, a resource or a resource template. */
export interface Item {
  readonly kind: ItemKind;
  /** What requests name it by: a name with its prefixes, a URI or a URI template. */
  readonly name: string;
  /** The name on the server that it was added to. */
  readonly ownName: string;
  /** Its place in a list, as the newest revision defines it. */
  readonly listing: JsonObject;
  readonly scopes: readonly string[] | undefined;
  /** Whether lists show it. Items with the same rule should share one function, as each is run for each list. */
  readonly listed: boolean | ((call: Call) => boolean);
  /** What it was given for the options that extensions declare. */
  readonly options: Readonly<JsonObject>;
}

export interface Tool extends Item {
  readonly kind: 'tool';
  /** Validates and repairs the arguments, before middleware sees them. */
  check(args: JsonObject, call: Call): Eventually<Checked>;
  /** Runs the handler on what `check` gave. It gives the wire result, or throws what the handler threw. */
  run(args: unknown, call: Call): Eventually<ToolResult>;
  /** Turns a request for this tool into one for another, before any middleware sees it. */
  redirect?(params: JsonObject, service: Service): JsonObject | undefined;
  /** It only waits for work that another call has started, so limits on running calls let it pass. */
  readonly follows?: boolean;
  /** It reads a retry's `requestState` itself, where otherwise a waiting handler is resumed. */
  readonly readsState?: boolean;
}

/** What a wrapper changes of a tool. Its `run` may return whatever a handler could. */
export interface ToolChanges extends Partial<Omit<Tool, 'kind' | 'name' | 'ownName' | 'run'>> {
  run?(args: unknown, call: Call): unknown;
}
