/** What to show. Every text is plain, and reaches the system's program as data, never as part of a script. */
export interface Dialog {
  readonly kind: 'banner' | 'message' | 'confirm' | 'choose' | 'prompt';
  readonly title: string;
  readonly message: string;
  readonly choices: readonly string[];
  readonly initial: string;
}

export interface Invocation {
  readonly program: string;
  readonly args: string[];
  readonly env?: Record<string, string>;
}

export interface Outcome {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** One operating system's way to show a dialog. */
export interface System {
  /** What to do when its program is missing. */
  readonly remedy: string;
  invoke(dialog: Dialog): Invocation;
  /** `false` for No. Otherwise what was typed, or the index of the choice. */
  read(outcome: Outcome, dialog: Dialog): string | false;
}

/** Nothing can be shown here: there is no display, or no program to show it with. Nobody was asked. */
export class NoDesktopError extends Error {
  override readonly name = 'NoDesktopError';

  constructor(why: string) {
    super(`There is no desktop to show this on: ${why}`);
  }
}

/** Reads what our own scripts print: `no`, or `yes:` and the answer. */
export function readVerdict({ stdout, stderr }: Outcome): string | false {
  const verdict = stdout.replace(/\r?\n$/, '');
  if (verdict === 'no') return false;
  if (verdict.startsWith('yes:')) return verdict.slice(4);
  throw new NoDesktopError(stderr.trim().slice(-500) || 'the dialog could not be opened.');
}
