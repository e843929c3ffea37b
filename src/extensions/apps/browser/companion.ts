import { MOST_UPLOAD_BYTES, type PageRequest, type PageResponse, VIRTUAL_ORIGIN } from '../wire.js';
import { request } from './host.js';
import { config } from './htmx.js';

export interface ToolResult {
  content?: { text?: string }[];
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

export function textOf({ content = [] }: ToolResult): string {
  return content.map(({ text }) => text ?? '').join('\n');
}

export function dataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

export async function toBase64(blob: Blob): Promise<string> {
  return (await dataUrl(blob.slice(0, blob.size, 'a/b'))).split(',')[1] ?? '';
}

export function toResponse(json: string): Response {
  let page: PageResponse;
  try {
    page = JSON.parse(json);
  } catch {
    throw new Error('The page did not arrive whole. It may be larger than this host passes on.');
  }
  const { status, headers, path, text, base64 } = page;
  const body = base64 ? Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)) : text || null;
  return Object.defineProperty(new Response(body, { status, headers }), 'url', { value: VIRTUAL_ORIGIN + path });
}

export async function callCompanion(args: PageRequest, signal?: AbortSignal | null): Promise<Response> {
  const result = await request<ToolResult>(
    'tools/call',
    { name: args.method ? config.write : config.read, arguments: args },
    signal,
  );
  if (result.isError) throw new Error(textOf(result));
  return toResponse(result.content?.[0]?.text ?? '');
}

/** `fetch` for the app's own URLs, by way of its companion tools. */
export async function fetchThroughHost(
  url: string,
  { method = 'GET', headers, body, signal }: RequestInit = {},
): Promise<Response> {
  const { pathname, search } = new URL(url);
  // A Request works out the body's bytes and its content type, multipart boundary included.
  const encoded = new Request(url, { method, headers, body });
  const args: PageRequest = { path: pathname + search, headers: Object.fromEntries(encoded.headers) };
  if (method !== 'GET') {
    const blob = await encoded.blob();
    if (blob.size > MOST_UPLOAD_BYTES)
      throw new Error(`This is over the limit of ${MOST_UPLOAD_BYTES / 2 ** 20} MiB that can be sent from here.`);
    Object.assign(args, { method, body: await toBase64(blob) });
  }
  return callCompanion(args, signal);
}
