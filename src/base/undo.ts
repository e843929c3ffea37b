/** Takes something back. `isRollback` says that it never took effect, because a later step of the same change failed. */
export type Undo = (isRollback?: boolean) => void;

/** Does `work`, and if that throws takes back what was done. */
export function allOrNothing(undo: Undo, work: () => void): Undo {
  try {
    work();
    return undo;
  } catch (error) {
    undo(true);
    throw error;
  }
}
