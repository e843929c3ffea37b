import { formatPath, isObject, own } from '../../base/json.js';

export interface Difference {
  readonly path: string;
  readonly recorded: unknown;
  readonly now: unknown;
}

type Path = readonly (string | number)[];

/** Tells whether a path ends with any of the patterns. `*` stands for one step. */
export function pathMatcher(patterns: readonly string[]): (path: Path) => boolean {
  // Keys such as io.modelcontextprotocol/serverInfo have dots of their own.
  const steps = (text: string): string[] => text.split(/[.[\]]+/).filter(Boolean);
  const wanted = patterns.map(steps);
  return (path) => {
    const have = path.flatMap((step) => steps(String(step)));
    return wanted.some(
      (pattern) =>
        pattern.length > 0 && pattern.every((step, at) => step === '*' || step === have.at(at - pattern.length)),
    );
  };
}

/** Where two JSON values differ. Text that holds JSON is compared as that, so that a field in it can be ignored. */
export function differences(
  recorded: unknown,
  now: unknown,
  ignored: (path: Path) => boolean,
  path: Path = [],
): Difference[] {
  if (recorded === now || ignored(path)) return [];
  const [a, b] = [opened(recorded), opened(now)];
  if (typeof recorded === typeof now) {
    const same = typeof recorded === 'string' && JSON.stringify(a) === JSON.stringify(b);
    if (!same && Array.isArray(a) && Array.isArray(b))
      return Array.from({ length: Math.max(a.length, b.length) }, (_, at) =>
        differences(a[at], b[at], ignored, [...path, at]),
      ).flat();
    if (!same && isObject(a) && isObject(b))
      return Object.keys({ ...a, ...b }).flatMap((key) =>
        differences(own(a, key), own(b, key), ignored, [...path, key]),
      );
  }
  return [{ path: formatPath(path), recorded, now }];
}

function opened(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}
