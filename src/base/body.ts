/** Reads a body of unknown length. It gives `undefined` as soon as that is past the limit, or `hold` refuses a part. */
export async function readUpTo(
  body: ReadableStream<Uint8Array> | null,
  limit: number,
  hold?: (bytes: number) => boolean,
): Promise<Blob | undefined> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > limit || hold?.(chunk.length) === false) return undefined;
    chunks.push(chunk as Uint8Array<ArrayBuffer>);
  }
  return new Blob(chunks);
}

/** A response that no browser takes for a page. */
export function textResponse(status: number, text: string, more?: Record<string, string>): Response {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff', ...more };
  return new Response(text, { status, headers });
}
