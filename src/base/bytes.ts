export const MiB = 1024 * 1024;

/** From this length on, a text is sent as bytes. While a client is not reading, those wait outside the heap. */
export const LONG_TEXT = 65_536;

/** A text in UTF-8, in pieces of which some may be encoded already. */
export type Pieces = readonly (string | Uint8Array)[];

/** A size as people read it: `10 MiB`, `12.5 KiB`, `80 bytes`. */
export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} bytes`;
  const [size, unit] = bytes < MiB ? [bytes / 1024, 'KiB'] : [bytes / MiB, 'MiB'];
  return `${Math.ceil(size * 10) / 10} ${unit}`;
}

/** The size of a text in UTF-8. */
export function byteLength(text: string): number {
  // Encoding would copy the text, but Workers have no Buffer.
  return (
    (globalThis as { Buffer?: { byteLength(text: string): number } }).Buffer?.byteLength(text) ??
    new TextEncoder().encode(text).length
  );
}
