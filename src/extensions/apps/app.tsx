import { type Env, Hono, type Context as HonoContext, type Next } from 'hono';
import { raw } from 'hono/html';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { ToolError } from '../../protocol/errors.js';
import type { ToolApp } from '../app-option/extension.js';
import { serveBrowser } from './browser-requests.js';
import { showApp } from './companions.js';
import { Alert } from './components/basics.js';
import { type AppOptions, checkAppOptions } from './options.js';
import { describeLoad, type McpVisit, pageLoads, RenderingContext } from './page-load.js';

type AppEnv<Vars> = { Variables: { mcp: McpVisit<Vars> } };

/** A Hono app whose pages a tool shows. `Vars` types `c.var.mcp.var`, and `E` is any more of Hono's `Env`. */
export class App<Vars = Record<string, unknown>, E extends Env = Record<never, never>>
  extends Hono<E & AppEnv<Vars>>
  implements ToolApp
{
  /** What a tool's `app` option uses. */
  readonly '~app': ToolApp['~app'];

  constructor(options: AppOptions) {
    super();
    const showing = { app: this, options: checkAppOptions(options) };
    this['~app'] = {
      name: options.name,
      show: (tool, companions) => showApp(tool, companions, showing),
      serve: (request, base, call) => serveBrowser(showing, request, base, call),
    };
    this.use(provideRequest);
    this.notFound((c) => failure(c, 404, `There is no page at ${c.req.path}.`));
    this.onError((error, c) => {
      if ('getResponse' in error) return error.getResponse();
      const call = pageLoads.get(c.req.raw)?.call;
      if (!call) throw error;
      return failure(c, error instanceof ToolError ? 400 : 500, call.disclose(error).message);
    });
  }
}

/** Hands the request to routes as `c.var.mcp`, and to components through JSX context. */
async function provideRequest(c: HonoContext, next: Next): Promise<void> {
  c.set('mcp', describeLoad(pageLoads.get(c.req.raw) ?? { actions: [] }));
  const value = { method: c.req.method, url: new URL(c.req.url), tables: 0, tabs: 0 };
  const { html } = c;
  // This serves JSX on every runtime.
  c.html = ((content: unknown, ...rest: []) =>
    html(
      typeof content === 'object' ? (
        <RenderingContext value={value}>{[content as unknown as string]}</RenderingContext>
      ) : (
        (content as string)
      ),
      ...rest,
    )) as typeof html;
  // This also serves the `html` tag, which renders before `c.html` is called. It needs AsyncLocalStorage.
  const Route = (): Promise<ReturnType<typeof raw>> => next().then(() => raw(''));
  await (
    <RenderingContext value={value}>
      <Route />
    </RenderingContext>
  ).toString();
}

/** A whole page shows the message. A part of one keeps what it has, and the message appears over it. */
function failure(c: HonoContext, status: ContentfulStatusCode, message: string): Response | Promise<Response> {
  if (c.req.header('hx-request')) {
    pageLoads.get(c.req.raw)?.actions.push(['notice', message]);
    c.header('hx-reswap', 'none');
  }
  return c.html(<Alert tone="danger">{message}</Alert>, status);
}
