const LF = 0x0a;

/** Stands in the place of a line that was past the limit. */
export const TOO_LONG = Symbol('too long');

export type Line = string | typeof TOO_LONG;

/** Cuts a stream of bytes into lines, in linear time and bounded memory. Decoding whole lines keeps characters whole. */
export class LineSplitter {
  #partial: Buffer[] = [];
  #partialBytes = 0;
  /** The rest of an overlong line is being thrown away. */
  #skipping = false;

  constructor(readonly limit: number) {}

  /** The lines that this chunk completes. */
  push(chunk: Buffer): Line[] {
    const last = chunk.lastIndexOf(LF);
    const pending = this.#skipping || this.#partialBytes > 0;
    // The usual chunk holds whole lines, and is decoded in one go.
    if (!pending && last === chunk.length - 1 && last <= this.limit) return chunk.toString('utf8', 0, last).split('\n');
    const lines: Line[] = [];
    let start = 0;
    while (start <= last) {
      const end = chunk.indexOf(LF, start);
      this.#hold(chunk.subarray(start, end), lines);
      lines.push(...this.end());
      start = end + 1;
      if (start < last && last - start <= this.limit) {
        for (const line of chunk.toString('utf8', start, last).split('\n')) lines.push(line);
        start = last + 1;
      }
    }
    this.#hold(chunk.subarray(start), lines);
    return lines;
  }

  /** Ends the current line. At the end of input, that is a last line with no newline. */
  end(): string[] {
    const lines = this.#partialBytes > 0 ? [Buffer.concat(this.#partial).toString()] : [];
    this.#drop();
    this.#skipping = false;
    return lines;
  }

  #hold(bytes: Buffer, lines: Line[]): void {
    if (this.#skipping || bytes.length === 0) return;
    this.#partial.push(bytes);
    this.#partialBytes += bytes.length;
    if (this.#partialBytes <= this.limit) return;
    lines.push(TOO_LONG);
    this.#drop();
    this.#skipping = true;
  }

  #drop(): void {
    this.#partial = [];
    this.#partialBytes = 0;
  }
}
