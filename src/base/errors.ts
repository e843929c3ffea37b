/** The text of anything that can be thrown. */
export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  if (typeof message === 'string' && message) return message;
  return typeof error === 'object' && !(error instanceof Error) ? 'An error with no message.' : String(error);
}
