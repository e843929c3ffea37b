const enders = new Set<() => void>();

function endAll(): void {
  for (const end of enders) end();
}

/** Has `end` stop a child process that would outlive this one. It gives what to call once the child has ended. */
export function endAtExit(end: () => void): () => void {
  if (enders.add(end).size === 1) process.once('exit', endAll);
  return () => {
    if (enders.delete(end) && enders.size === 0) process.off('exit', endAll);
  };
}
