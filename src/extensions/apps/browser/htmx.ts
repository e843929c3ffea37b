import htmxUntyped from 'htmx.org';
import type { ShellConfig } from '../wire.js';

/** The part of htmx's request context that the extensions use. */
export interface RequestContext {
  sourceElement: Element;
  confirm?: string;
  select?: string;
  push?: string | boolean;
  replace?: string | boolean;
  text?: string;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  request: { action: string; headers: Record<string, string> };
  response?: { raw: Response; status: number; headers: Headers };
  hx: Record<string, string | undefined>;
}

export interface Detail {
  ctx: RequestContext;
  error?: unknown;
  tasks?: { fragment: DocumentFragment }[];
  issueRequest(): void;
  dropRequest(): void;
}

type Hooks = { [name: `htmx_${string}`]: (element: Element, detail: Detail) => unknown };

interface Htmx {
  config: Record<string, unknown>;
  registerExtension(
    name: string,
    extension: Hooks & { init?(internals: { initSecurity(...parts: unknown[]): void }): void },
  ): void;
  swap(context: { text: string; target: Element; sourceElement: Element; swap: string }): Promise<void>;
}

export const htmx = htmxUntyped as unknown as Htmx;

export const config = JSON.parse(
  document.querySelector<HTMLMetaElement>('meta[name=tsugite]')?.content ?? '{}',
) as ShellConfig;
