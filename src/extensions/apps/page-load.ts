import { createContext } from 'hono/jsx';
import type { Call } from '../../server/contract/call.js';
import type { Context } from '../../server/contract/context.js';
import type { Action } from './wire.js';

/** `c.var.mcp`: who is looking at a page, and what the page can ask of their host. */
export interface McpVisit<Vars = Record<string, unknown>> {
  /** The host that shows the page. Absent in a browser. */
  readonly client: Context['client'] | undefined;
  /** The caller, where the server has `auth` or `pages.identify`. */
  readonly auth: Context['auth'];
  /** What the server's middleware has set. */
  readonly var: Vars;
  /** On the first page in a host: the tool's arguments. */
  readonly input?: Record<string, unknown>;
  /** On the first page: what the tool returned. Absent in a browser, and where the host made the view fetch that page. */
  readonly result?: unknown;
  /** Tells the model what the person did. It reads this with their next message. */
  tellModel(text: string): void;
  /** Sends a chat message in the person's name, which the model answers. */
  sendMessage(text: string): void;
  /** Opens a web page outside the app. */
  openLink(url: string): void;
  /** Asks for the whole screen. */
  fullscreen(): void;
}

/** One request to an app's routes. */
export interface PageLoad {
  /** The MCP request behind it. Absent when the app is called directly, as in a test. */
  readonly call?: Call;
  readonly inBrowser?: boolean;
  readonly input?: Record<string, unknown>;
  readonly result?: unknown;
  /** Filled in by the route. */
  readonly actions: Action[];
}

/** How a request finds its page load. Unlike a header, a client cannot forge it. */
export const pageLoads = new WeakMap<Request, PageLoad>();

export function describeLoad({ call, inBrowser, input, result, actions }: PageLoad): McpVisit {
  return {
    client: inBrowser ? undefined : call?.context.client,
    auth: call?.context.auth,
    var: call?.context.var ?? {},
    input,
    result,
    tellModel: (text) => void actions.push(['tellModel', text]),
    sendMessage: (text) => void actions.push(['sendMessage', text]),
    openLink: (url) => void actions.push(['openLink', url]),
    fullscreen: () => void actions.push(['fullscreen', '']),
  };
}

/** What components know of the request that they are rendered for. */
export interface Rendering {
  readonly method: string;
  readonly url: URL;
  /** How many of each have been given an id. */
  tables: number;
  tabs: number;
}

export const RenderingContext = createContext<Rendering | undefined>(undefined);
