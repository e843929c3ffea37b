import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeEach } from 'vitest';

export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The path of a program that a suite needs. Without it the suite's tests say so and skip, except in CI. */
export function needs(...names) {
  const path = findProgram(...names);
  beforeEach(({ skip }) => {
    if (path) return;
    if (process.env.CI) throw new Error(`${names[0]} is not installed, and CI skips nothing.`);
    skip(`${names[0]} is not installed.`);
  });
  return path;
}
