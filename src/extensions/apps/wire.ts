// What the server and the code in the browser agree on.

/** The origin that routes and the view believe the app has. It is reserved, so it never resolves. */
export const VIRTUAL_ORIGIN = 'https://app.invalid';

/** The key in a tool result's `_meta` under which the first page travels. */
export const FIRST_PAGE = 'tsugite/page';

/** The response header that carries `Action`s, as URL-encoded JSON. */
export const ACTIONS_HEADER = 'hx-tsugite';

/** The largest upload, in bytes. As base64 it still fits in one message. */
export const MOST_UPLOAD_BYTES = 7 * 1024 * 1024;

/** What a route asks of the page or its host. */
export type Action = [kind: 'tellModel' | 'sendMessage' | 'openLink' | 'fullscreen' | 'notice', text: string];

/** The arguments of a companion tool. */
export interface PageRequest {
  /** Absent for the first page, which `input` then determines. */
  path?: string;
  input?: Record<string, unknown>;
  method?: string;
  headers?: Record<string, string>;
  /** In base64. */
  body?: string;
}

/** A companion's reply. */
export interface PageResponse {
  status: number;
  /** Where the redirects ended. */
  path: string;
  headers: Record<string, string>;
  text?: string;
  base64?: string;
}

/** Written into each document. */
export interface ShellConfig {
  name: string;
  /** In a browser: the path that the app is served under. */
  base?: string;
  /** In a host: the companions' names. */
  read?: string;
  write?: string;
  size?: { width?: number; height?: number };
  actions?: Action[];
}

/** Whether a browser, or htmx, would run this URL as a script. Browsers skip control characters in a scheme. */
export function isScriptUrl(url: string): boolean {
  return /^(?:javascript|js|vbscript):/i.test(url.replace(/[\p{Cc} ]/gu, ''));
}

/** Puts a root-relative URL under `base`. Any other URL, or one that is there already, stays as it is. */
export function rebase(url: string, base: string): string {
  return /^\/(?![/\\])/.test(url) && !url.startsWith(`${base}/`) ? base + url : url;
}
