import type { StandardSchemaV1 } from '@standard-schema/spec';
import { checkOptions, closest } from '../base/options.js';
import type { Undo } from '../base/undo.js';
import { normalizeUri } from '../protocol/uri-template.js';
import type { Schema } from '../schema/schema.js';
import type { Addition } from './catalogue/catalogue.js';
import type { AnyMiddleware } from './catalogue/chain.js';
import { type AnyServer, type BuiltIn, CORE, Core, coreOf, type ServerOptions } from './catalogue/core.js';
import { ITEM_OPTIONS } from './catalogue/entries.js';
import { defineExtensionEntry } from './catalogue/extension-checks.js';
import { definePrompt } from './catalogue/prompts.js';
import { defineResource } from './catalogue/resources.js';
import { defineTool, TOOL_OPTIONS } from './catalogue/tools.js';
import { MEMBERS } from './context/context.js';
import type { Middleware } from './contract/context.js';
import type { MethodName } from './contract/methods.js';
import type {
  NoObject,
  ObjectInput,
  PromptHandler,
  PromptOptions,
  ResourceHandler,
  ResourceOptions,
  ToolHandler,
  ToolOptions,
} from './contract/options.js';
import type { Extension } from './extension.js';
import { METHODS } from './methods/methods.js';

/** Something that was added to a server. */
export interface Handle {
  /** Takes it away again, and tells the clients that listen. Calls that are running go on. */
  remove(): void;
}

const handleOf = (undo: Undo): Handle => ({ remove: () => undo() });

const TAKEN = {
  methods: [...METHODS.keys()],
  options: [...ITEM_OPTIONS, ...TOOL_OPTIONS],
  context: [...MEMBERS.keys()],
};

/** The values that a server expects from one that mounts it: those that are neither optional nor its own. */
type Needs<Vars, Own> = {
  [Name in keyof Vars as Name extends Own
    ? never
    : Record<never, never> extends Pick<Vars, Name>
      ? never
      : Name]: Vars[Name];
};

/** The core of `McpServer`. */
export class Server<Vars, Own extends keyof Vars> {
  /** Only a type, by which `mount` checks `ctx.var`. */
  declare readonly '~needs': (vars: Needs<Vars, Own>) => void;
  readonly #core: Core;
  /** The extensions that were given to `extend`, and the built-in ones that a tool has needed. */
  readonly #extensions = new Set<Extension>();
  /** The options that extensions have declared. */
  readonly #declared: string[];

  constructor(options: ServerOptions, builtIn: BuiltIn) {
    this.#core = new Core(options, builtIn);
    this.#declared = builtIn.extensions.flatMap((extension) => extension.options ?? []);
    Object.defineProperty(this, CORE, { value: this.#core });
  }

  /** Offers a function to the model. */
  tool<
    Input extends Schema | undefined = undefined,
    Output extends Schema | undefined = undefined,
    Taken extends NoObject = NoObject,
    Field extends StandardSchemaV1 = StandardSchemaV1,
  >(
    name: string,
    options: ToolOptions<Input, Output> & ObjectInput<Taken, Field>,
    handler: ToolHandler<NoInfer<Input>, NoInfer<Output>, Vars>,
  ): Handle {
    const tool = defineTool(name, options as unknown as ToolOptions, handler as unknown as ToolHandler, this.#declared);
    const wrappers = this.#core.builtIn.extensions.filter(({ options: its }) => its?.some((one) => tool.options[one]));
    for (const extension of wrappers) this.#install(extension);
    return this.#add({ ...tool, wrappers });
  }

  /** Offers data under a URI, or under every URI that matches an RFC 6570 template. */
  resource<Uri extends string>(
    uri: Uri,
    options: ResourceOptions<Uri, Vars>,
    handler: ResourceHandler<Uri, Vars>,
  ): Handle {
    return this.#add(defineResource(uri, options as ResourceOptions, handler as ResourceHandler, this.#forAnyItem));
  }

  /** Offers a message template that the user picks, often as a slash command. */
  prompt<
    Input extends Schema | undefined = undefined,
    Taken extends NoObject = NoObject,
    Field extends StandardSchemaV1 = StandardSchemaV1,
  >(
    name: string,
    options: PromptOptions<Input, Vars> & ObjectInput<Taken, Field>,
    handler: PromptHandler<NoInfer<Input>, Vars>,
  ): Handle {
    return this.#add(
      definePrompt(name, options as PromptOptions, handler as unknown as PromptHandler, this.#forAnyItem),
    );
  }

  /** Wraps every request. The first middleware added is the outermost. */
  use(middleware: Middleware<Vars>): this;
  /** Wraps the requests for one method or several, whose parameters and results are then typed. */
  use<Name extends MethodName>(methods: Name | readonly Name[], middleware: Middleware<Vars, Name>): this;
  use(...args: unknown[]): this {
    const middleware = args.pop();
    if (typeof middleware !== 'function' || args.length > 1 || typeof args[0] === 'function')
      throw new TypeError(
        "server.use() takes one function, (ctx, next) => next(), and before it any method such as 'tools/call'.",
      );
    const methods = args.length === 0 ? undefined : (args.flat() as string[]);
    const { builtIn, catalogue } = this.#core;
    const extensions = [...builtIn.extensions, ...catalogue.extensions.all];
    const known = [...TAKEN.methods, ...extensions.flatMap((extension) => Object.keys(extension.methods ?? {}))];
    // A guard for a misspelt method would never run.
    for (const method of methods ?? []) {
      if (known.includes(method)) continue;
      const meant = closest(String(method), known);
      const advice = meant ? `Did you mean "${meant}"?` : "Add an extension's method before its middleware.";
      throw new TypeError(`server.use(): there is no method "${method}". ${advice}`);
    }
    this.#core.middleware.add(middleware as AnyMiddleware, methods);
    return this;
  }

  /** Adds protocol methods, capabilities, tool options and wrappers, HTTP routes, or work at start and close. */
  extend<Inputs>(given: Extension<Inputs, Vars>): this {
    const extension = given as Extension;
    const taken = extension?.options?.find?.((option) => this.#declared.includes(option));
    if (this.#extensions.has(extension)) return this;
    if (taken)
      throw new TypeError(`There is already an option "${taken}", so the extension "${extension.id}" cannot be added.`);
    const uninstall = this.#install(extension);
    try {
      if (extension.wrap) this.#core.catalogue.wrapWith(extension);
    } catch (error) {
      uninstall();
      throw error;
    }
    this.#declared.push(...(extension.options ?? []));
    return this;
  }

  /** Runs `action` once, when the last transport that serves this server has closed and its calls have ended. */
  onClose(action: () => unknown): this {
    if (typeof action !== 'function') throw new TypeError('server.onClose() takes a function.');
    let [open, isDone] = [0, false];
    return this.extend({
      id: 'tsugite/on-close',
      start: () => open++,
      close() {
        if (--open > 0 || isDone) return undefined;
        isDone = true;
        return action();
      },
    });
  }

  /**
   * Offers all that another server has, now and later, behind that server's own middleware. With a prefix,
   * its tools and prompts are named `<prefix>_<name>`. URIs stay as they are, so links to them keep working.
   */
  mount(server: AnyServer<Vars>, options: { prefix?: string } = {}): Handle {
    const { catalogue, middleware } = coreOf(server, 'server.mount()');
    checkOptions(options, ['prefix'], 'server.mount()');
    const adapt = (entry: Addition): Addition => {
      const named = entry.kind === 'tool' || entry.kind === 'prompt';
      const layers = [
        { middleware, extensions: catalogue.extensions, name: named ? entry.name : undefined },
        ...entry.layers,
      ];
      if (!named || !options.prefix || ('keepsName' in entry && entry.keepsName)) return { ...entry, layers };
      const name = `${options.prefix}_${entry.name}`;
      return { ...entry, layers, name, listing: { ...entry.listing, name } };
    };
    return handleOf(catalogue.mirror(this.#core.catalogue, adapt));
  }

  /** Tells the clients that subscribed to a resource to read it again. */
  resourceChanged(uri: string): void {
    this.#core.catalogue.resourceChanged(normalizeUri(uri));
  }

  /** The built-in extensions' options are for tools alone. */
  get #forAnyItem(): string[] {
    const { extensions } = this.#core.builtIn;
    return this.#declared.filter((option) => !extensions.some(({ options }) => options?.includes(option)));
  }

  #install(extension: Extension): () => void {
    if (this.#extensions.has(extension)) return () => {};
    const remove = this.#core.catalogue.add(defineExtensionEntry(extension, TAKEN));
    this.#extensions.add(extension);
    return () => {
      remove(true);
      this.#extensions.delete(extension);
    };
  }

  #add(entry: Addition): Handle {
    return handleOf(this.#core.catalogue.add(entry));
  }
}
