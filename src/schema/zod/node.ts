import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { Withhold } from '../../protocol/sendable.js';

/** The part of a zod 4 schema that zod describes for the authors of libraries. */
export interface Zod {
  readonly _zod: {
    readonly def: { readonly type: string } & JsonObject;
    readonly constr: new (def: JsonObject) => Zod;
    /** Of a lazy schema: what it stands for. */
    readonly innerType?: Zod;
    run(payload: Payload, context: ParseContext): Eventually<Payload>;
  };
}

export interface Payload {
  value: unknown;
  issues: JsonObject[];
}

/** What zod hands from node to node during one parse, with what we add. */
export interface ParseContext {
  readonly async?: boolean;
  withhold?: Withhold;
}

/** The node with another way to run. */
export function running(node: Zod, run: Zod['_zod']['run']): Zod {
  return Object.create(node, { _zod: { value: Object.create(node._zod, { run: { value: run } }) } });
}

/** The node that first sees a value, behind whatever wraps it. */
export function baseOf(node: Zod): Zod {
  const { def, innerType } = node._zod;
  const inner = (def.type === 'pipe' ? def.in : (def.innerType ?? innerType)) as Zod | undefined;
  return inner ? baseOf(inner) : node;
}

export const takesApart = (node: Zod): boolean => BRANCHING.has(baseOf(node)._zod.def.type);

/** The kinds of node under which any number of faults can arise. */
export const BRANCHING: ReadonlySet<string> = new Set(['object', 'array', 'tuple', 'record', 'union', 'intersection']);
