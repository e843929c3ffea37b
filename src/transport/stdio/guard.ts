type Write = (text: string, done?: () => void) => boolean;

/** Registered, so that every copy of this package in a process shares the one real stdout. */
const REAL_WRITE = Symbol.for('tsugite.stdout');

/** Sends all that the program prints to stderr from now on, and gives the only way left to the real stdout. */
export function guardStdout(): Write {
  const stdout = process.stdout as NodeJS.WriteStream & { [REAL_WRITE]?: Write };
  if (stdout[REAL_WRITE]) return stdout[REAL_WRITE];
  const write = stdout.write.bind(stdout) as Write;
  stdout[REAL_WRITE] = write;
  stdout.write = (...args: unknown[]): boolean => {
    process.stderr.write(...(args as [string]));
    // A pipe into stdout would wait for ever for its 'drain'.
    return true;
  };
  // A host that closes our stderr must not end the server.
  process.stderr.on('error', () => {});
  // These runtimes' consoles do not go through process.stdout.
  if (process.versions.bun || process.versions.deno) {
    const quiet = new (process.getBuiltinModule('node:console').Console)(process.stderr);
    const printing = [
      'log',
      'info',
      'debug',
      'dir',
      'dirxml',
      'table',
      'count',
      'trace',
      'group',
      'groupCollapsed',
      'groupEnd',
      'time',
      'timeLog',
      'timeEnd',
    ] as const;
    for (const name of printing) console[name] = quiet[name].bind(quiet) as never;
  }
  return write;
}
