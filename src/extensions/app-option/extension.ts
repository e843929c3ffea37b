import { APPS_EXTENSION } from '../../protocol/extensions.js';
import { findRevision } from '../../protocol/revisions.js';
import type { Call } from '../../server/contract/call.js';
import type { Item, Tool, ToolChanges } from '../../server/contract/items.js';
import type { Companions, Extension } from '../../server/extension.js';

/** What a tool's `app` takes. The work is the app's own, so a server that has none loads no code for pages. */
export interface ToolApp {
  readonly '~app': {
    readonly name: string;
    show(tool: Tool, companions: Companions): ToolChanges;
    /** Answers a browser. `base` is the path that the app is served under, with no `/` at its end. */
    serve(request: Request, base: string, call: Call): Promise<Response>;
  };
}

declare module '../../server/contract/options.js' {
  interface ToolOptions<Input, Output> {
    /** An `App` from `tsugite/apps`, whose page the person sees while the model reads the result. */
    app?: ToolApp;
    /** The path of the app's first page. Default: `/`, with the arguments as its query. */
    page?: (input: Arguments<NoInfer<Input>>) => string;
  }
}

export function appOf({ options }: Item): ToolApp['~app'] | undefined {
  return (options.app as Partial<ToolApp> | undefined)?.['~app'];
}

/** `app` and `page` on a tool. */
export const APPS: Extension = {
  id: APPS_EXTENSION,
  shared: true,
  capabilities: {},
  options: ['app', 'page'],
  wrap(tool, companions) {
    const [where, app, { page }] = [`The tool "${tool.name}"`, appOf(tool), tool.options];
    if (tool.options.app && !app) throw new TypeError(`${where} needs an App from 'tsugite/apps' as its app.`);
    if (page !== undefined && (!app || typeof page !== 'function'))
      throw new TypeError(`${where}: page is a function of the input, and needs an app.`);
    return app?.show(tool, companions);
  },
};

/** Any other host would offer a tool that is meant for pages to its model, as Gemini CLI does. It still answers them. */
export function showsApps({ context: { client } }: Call): boolean {
  return findRevision(client.protocol).itemMeta && client.capabilities.extensions?.[APPS_EXTENSION] !== undefined;
}
