import { checkOptions } from '../base/options.js';
import { normalizeUri } from '../protocol/uri-template.js';
import type { Schema } from '../schema/schema.js';
import { type AnyServer, CORE, Core, coreOf, type ServerOptions } from './catalogue/core.js';
import type { Entry } from './catalogue/entries.js';
import { definePrompt, type PromptHandler, type PromptOptions } from './catalogue/prompts.js';
import { defineResource, type ResourceHandler, type ResourceOptions } from './catalogue/resources.js';
import { defineTool, type ToolHandler, type ToolOptions } from './catalogue/tools.js';
import type { Middleware } from './runtime/middleware.js';

/** Something that was added to a server. */
export interface Handle {
  /** Takes it away again, and tells the clients that listen. Calls that are running go on. */
  remove(): void;
}

/** A set of tools, resources and prompts. One instance serves every caller. `Vars` types `ctx.var`. */
export class McpServer<Vars = Record<string, unknown>> {
  /** @internal */
  readonly [CORE]: Core;

  constructor(options: ServerOptions) {
    this[CORE] = new Core(options);
  }

  /** Offers a function to the model. */
  tool<Input extends Schema | undefined = undefined, Output extends Schema | undefined = undefined>(
    name: string,
    options: ToolOptions<Input, Output>,
    handler: ToolHandler<NoInfer<Input>, NoInfer<Output>, Vars>,
  ): Handle {
    return this.#add(defineTool(name, options as unknown as ToolOptions, handler as unknown as ToolHandler));
  }

  /** Offers data under a URI, or under every URI that matches an RFC 6570 template. */
  resource<Uri extends string>(
    uri: Uri,
    options: ResourceOptions<Uri, Vars>,
    handler: ResourceHandler<Uri, Vars>,
  ): Handle {
    return this.#add(defineResource(uri, options as ResourceOptions, handler as ResourceHandler));
  }

  /** Offers a message template that the user picks, often as a slash command. */
  prompt<Input extends Schema | undefined = undefined>(
    name: string,
    options: PromptOptions<Input, Vars>,
    handler: PromptHandler<NoInfer<Input>, Vars>,
  ): Handle {
    return this.#add(definePrompt(name, options as PromptOptions, handler as unknown as PromptHandler));
  }

  /** Wraps every request. The first middleware added is the outermost. */
  use(middleware: Middleware<Vars>): this {
    if (typeof middleware !== 'function') throw new TypeError('server.use() takes a function: (ctx, next) => next().');
    this[CORE].middleware.push(middleware as Middleware);
    return this;
  }

  /**
   * Offers all that another server has, now and later, behind that server's own middleware. With a prefix,
   * its tools and prompts are named `<prefix>_<name>`. URIs stay as they are, so links to them keep working.
   */
  mount(server: AnyServer, options: { prefix?: string } = {}): Handle {
    const { catalogue, middleware } = coreOf(server, 'server.mount()');
    checkOptions(options, ['prefix'], 'server.mount()');
    const adapt = (entry: Entry): Entry => {
      const named = entry.kind === 'tool' || entry.kind === 'prompt';
      const layers = [{ middleware, name: named ? entry.key : undefined }, ...entry.layers];
      if (!named || !options.prefix || ('keepsName' in entry && entry.keepsName)) return { ...entry, layers };
      const key = `${options.prefix}_${entry.key}`;
      return { ...entry, layers, key, listing: { ...entry.listing, name: key } };
    };
    return { remove: catalogue.mirror(this[CORE].catalogue, adapt) };
  }

  /** Tells the clients that subscribed to a resource to read it again. */
  resourceChanged(uri: string): void {
    this[CORE].catalogue.resourceChanged(normalizeUri(uri));
  }

  #add(entry: Entry): Handle {
    return { remove: this[CORE].catalogue.add(entry) };
  }
}
