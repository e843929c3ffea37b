import { readUpTo } from '../../base/body.js';
import { formatBytes } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import { redirectOf, redirectsToGet } from '../../base/redirects.js';
import { ToolError } from '../../protocol/errors.js';
import { shorten } from '../../schema/issues.js';
import { readJson } from '../../schema/repair.js';
import { audio, embed, image, result } from '../../server/contract/content.js';

const MOST_REDIRECTS = 10;
const MOST_ERROR_CHARACTERS = 4000;

/** Sends a request, and gives what the tool returns. `secrets` are kept out of errors, which some APIs repeat them in. */
export async function exchange(
  first: URL,
  init: RequestInit & { headers: Headers },
  limit: number,
  secrets: string[],
): Promise<unknown> {
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await fetch(url, { ...init, redirect: 'manual' }).catch((error: Error) => {
      init.signal?.throwIfAborted();
      throw new ToolError(
        `The API gave no answer (${(error.cause as { code?: string } | undefined)?.code ?? messageOf(error.cause ?? error)}).`,
      );
    });
    const next = redirectOf(response, url);
    if (!next) return read(response, url, limit, secrets);
    await response.body?.cancel();
    url = next;
    if (url.origin !== first.origin)
      return `HTTP ${response.status}: the answer is at ${hide(url.href, secrets)}, on another host, which was not asked.`;
    if (redirectsToGet(response, init.method)) {
      Object.assign(init, { method: 'GET', body: undefined });
      init.headers.delete('content-type');
    }
  }
  throw new ToolError(`The API redirects more than ${MOST_REDIRECTS} times.`);
}

function hide(text: string, secrets: string[]): string {
  const spellings = secrets.flatMap((secret) => [secret, encodeURIComponent(secret)]);
  return spellings.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
}

async function read(response: Response, url: URL, limit: number, secrets: string[]): Promise<unknown> {
  const status = `HTTP ${response.status} ${response.statusText}`.trim();
  const blob = await readUpTo(response.body, limit);
  if (!blob)
    throw new ToolError(`The API answered ${status}, with more than ${formatBytes(limit)}. Ask for less at a time.`);
  const bytes = await blob.arrayBuffer();
  const [type = '', ...details] = (response.headers.get('content-type') ?? '').toLowerCase().split(';');
  const decode = (): string =>
    new TextDecoder(/charset="?([\w-]+)/.exec(details.join())?.[1]?.replace(/^utf8mb.$|^binary$/, 'utf-8')).decode(
      bytes,
    );
  if (!response.ok) {
    const text = hide(decode(), secrets);
    throw new ToolError(`${status}\n${shorten(text, MOST_ERROR_CHARACTERS)}`.trim());
  }
  if (blob.size === 0) return status;
  if (/^(?:image\/(?!svg)|audio\/)/.test(type)) return (type.startsWith('image') ? image : audio)(bytes, type);
  if (type && !/^text\/|json|xml|yaml|javascript|urlencoded/.test(type))
    return embed(url.origin + url.pathname, bytes, { mimeType: type });
  const text = decode();
  // Where a number would be rounded, the text is sent as it is.
  const data = type.includes('json') ? readJson(text) : undefined;
  return data === undefined ? text : result({ data });
}
