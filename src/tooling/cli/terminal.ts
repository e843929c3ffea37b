import { styleText } from 'node:util';

/** A server's text with its control characters made visible, so that it cannot drive the terminal. */
export function printable(text: string): string {
  return text
    .replace(/\r\n/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function styled(
  style: 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan',
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

/** Prints a line, and ends quietly if the reader has gone, as after `| head`. */
export function print(text: string): void {
  if (process.stdout.listenerCount('error') === 0) process.stdout.on('error', () => process.exit());
  process.stdout.write(`${text}\n`);
}

const BAR_WIDTH = 24;

/** Progress on stderr: one line that is redrawn on a terminal, and a line for each report elsewhere. */
export class ProgressBar {
  #drawn = false;

  show({ progress, total, message = '' }: { progress: number; total?: number; message?: string }): void {
    const share = total ? Math.min(1, Math.max(0, progress / total)) : undefined;
    const bar =
      share === undefined
        ? String(progress)
        : `${'█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░')} ${Math.round(share * 100)}%`;
    const line = `${bar} ${printable(message).replace(/\s+/g, ' ')}`.trimEnd();
    this.clear();
    this.#drawn = process.stderr.isTTY;
    process.stderr.write(this.#drawn ? line.slice(0, (process.stderr.columns || 80) - 1) : `${line}\n`);
  }

  clear(): void {
    if (this.#drawn) process.stderr.write('\r\x1b[2K');
    this.#drawn = false;
  }
}
