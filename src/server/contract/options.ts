import type {
  Annotations,
  ContentBlock,
  GetPromptResult,
  Icon,
  Resource,
  ToolAnnotations,
} from '@modelcontextprotocol/client';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Eventually } from '../../base/eventually.js';
import type { JsonObject } from '../../base/json.js';
import type { CacheOptions } from '../../protocol/cache-hints.js';
import type { UriVariables } from '../../protocol/uri-template.js';
import type { Accepted, Parsed, Schema } from '../../schema/schema.js';
import type { CombinedResult, ToolResult } from './content.js';
import type { Context } from './context.js';

/** The options that tools, resources and prompts share. */
export interface ItemOptions {
  /** A name for people to read. */
  title?: string;
  /** Tells the model what this is for, and when to use it. */
  description?: string;
  icons?: Icon[];
  /** The OAuth scopes that a caller needs. On stdio the caller is the local user, who has them all. */
  scopes?: string[];
  /** Listed as `_meta`. */
  meta?: JsonObject;
  /** With `false`, no list shows it. It still answers whoever knows its name. */
  listed?: boolean;
}

/** An extension adds its own with `declare module 'tsugite' { interface ToolOptions { … } }`. */
export interface ToolOptions<Input = Schema, Output = Schema> extends ItemOptions {
  /** The arguments: an object schema. Leave it out for a tool that takes none. */
  input?: Input;
  /** What the handler returns. The value is checked against it, and keys that it lacks are dropped. */
  output?: Output;
  /** Hints by which hosts decide whether to ask the user before a call. */
  annotations?: ToolAnnotations;
  /** Fails the call and aborts its signal after this long, waits for answers included. Default: no limit. */
  timeoutMs?: number;
}

/** The first parameter of a handler whose `input` is `Input`. */
export type Arguments<Input> = Input extends undefined ? Record<never, never> : Parsed<Input>;

export type NoObject = string | number | boolean | bigint | null | undefined | readonly unknown[] | Date;

/**
 * Refuses the two usual mistakes in an `input`, in words that the compiler shows. `Taken` and `Field` are inferred only
 * from such a mistake, and otherwise stay their constraints. Testing the input's own type would also refuse a schema
 * whose type is a parameter.
 */
export type ObjectInput<Taken, Field> = NoObject extends Taken
  ? StandardSchemaV1 extends Field
    ? unknown
    : Mistake<Taken, Field, 'Wrap the fields in an object schema: z.object({ … })'>
  : Mistake<Taken, Field, 'The input must describe an object: z.object({ value: … })'>;

/** The compiler infers from a branch that is not taken. Beside a right `input`, this would make checks 5 times slower. */
type Mistake<Taken, Field, Words> = { input: Words } & {
  input?: StandardSchemaV1<Taken, unknown> | Record<string, Field> | object;
};

type Returned<Output> = Output extends undefined
  ? unknown
  : Accepted<Output> | CombinedResult<Accepted<Output>> | ToolResult;

export type ToolHandler<Input = Schema, Output = undefined, Vars = Record<string, unknown>> = (
  args: Arguments<Input>,
  ctx: Context<Vars>,
) => Eventually<Returned<Output>>;

/** Suggests values for what the user has typed. `others` holds the arguments that they have filled in already. */
export type Completer<Vars = Record<string, unknown>> = (
  typed: string,
  ctx: Context<Vars>,
  others: Record<string, string>,
) => Eventually<Iterable<string | number>>;

export interface ResourceOptions<Uri extends string = string, Vars = Record<string, unknown>> extends ItemOptions {
  /** Default: the URI. */
  name?: string;
  /** Default: plain text, JSON or bytes, by what the handler returns. */
  mimeType?: string;
  /** In bytes. */
  size?: number;
  annotations?: Annotations;
  cache?: CacheOptions;
  /** For a template: suggestions for a variable as the user types it. */
  complete?: { [Name in keyof UriVariables<Uri>]?: Completer<Vars> };
  /** For a template: the resources to show in `resources/list`. */
  list?: (ctx: Context<Vars>) => Eventually<Iterable<string | (Partial<Resource> & { uri: string })>>;
}

/** Returns text, bytes, a `Blob`, data to send as JSON, or `undefined` if there is no such resource. */
export type ResourceHandler<Uri extends string = string, Vars = Record<string, unknown>> = (
  variables: UriVariables<Uri>,
  ctx: Context<Vars>,
) => unknown;

export interface PromptOptions<Input = Schema, Vars = Record<string, unknown>> extends ItemOptions {
  /** The arguments. Hosts send strings, which are converted where the schema wants a number or boolean. */
  input?: Input;
  /** Suggestions for an argument as the user types it. An enum needs none. */
  complete?: { [Name in keyof Arguments<Input>]?: Completer<Vars> };
}

/** A string or a block is a message from the user. */
export type Message = string | ContentBlock | { role: 'user' | 'assistant'; content: string | ContentBlock };

export type PromptHandler<Input = Schema, Vars = Record<string, unknown>> = (
  args: Arguments<Input>,
  ctx: Context<Vars>,
) => Eventually<Message | Message[] | GetPromptResult>;
