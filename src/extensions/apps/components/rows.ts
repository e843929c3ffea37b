import quickselect from 'quickselect';

/** What a table asks of its rows. */
export interface RowQuery {
  /** As the person typed it, so pass it to a database as a parameter. */
  search: string;
  /** `key` is always one of the table's columns. */
  sort: { key: string; direction: 'asc' | 'desc' } | undefined;
  offset: number;
  limit: number;
}

export interface RowPage<Row> {
  rows: readonly Row[];
  /** How many rows match, on all pages together. */
  total: number;
}

export type RowSource<Row> = readonly Row[] | ((query: RowQuery) => RowPage<Row> | Promise<RowPage<Row>>);

type Fields = Record<string, unknown>;

/** A value as a cell shows it, and as a search finds it. */
export function cellText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value == null) return '';
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? '' : dateText(value);
  if (Array.isArray(value)) return value.map(cellText).join(', ');
  if (typeof value !== 'object' || Object.getPrototypeOf(value) !== Object.prototype) return String(value);
  return Object.entries(value)
    .map(([key, part]) => `${key}: ${cellText(part)}`)
    .join(', ');
}

/** A search writes every date, and `toISOString` takes several times as long. */
function dateText(date: Date): string {
  const two = (part: number): string => (part < 10 ? `0${part}` : `${part}`);
  const day = `${date.getUTCFullYear()}-${two(date.getUTCMonth() + 1)}-${two(date.getUTCDate())}`;
  return date.getTime() % 86_400_000 === 0 ? day : `${day} ${two(date.getUTCHours())}:${two(date.getUTCMinutes())} UTC`;
}

/** Searches, sorts and pages an array. Only `keys` are searched, so a hidden field gives nothing away. */
export function queryArray<Row>(
  all: readonly Row[],
  keys: readonly string[],
  { search, sort, offset, limit }: RowQuery,
): RowPage<Row> {
  let rows = all;
  for (const word of new Set(search.split(/\s+/).filter(Boolean))) {
    const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
    const numeric = /^[\d.:-]+$/.test(word);
    rows = rows.filter((row) =>
      keys.some((key) => {
        const value = (row as Fields)[key];
        return (numeric || !(typeof value === 'number' || value instanceof Date)) && pattern.test(cellText(value));
      }),
    );
  }
  const end = Math.min(rows.length, offset + limit);
  return {
    rows: sort && offset < end ? sortedSlice(rows, sort, offset, end) : rows.slice(offset, end),
    total: rows.length,
  };
}

const collator = new Intl.Collator('en', { numeric: true });

/** The rows that a stable sort would put between `start` and `end`, found without sorting the rest. */
function sortedSlice<Row>(
  rows: readonly Row[],
  { key, direction }: NonNullable<RowQuery['sort']>,
  start: number,
  end: number,
): Row[] {
  const sign = direction === 'desc' ? -1 : 1;
  const values = rows.map((row) => sortValue((row as Fields)[key]));
  const compare = (left: number, right: number): number => {
    const a = values[left];
    const b = values[right];
    if (a === b) return left - right;
    // Empty cells come last in both directions.
    if (a === undefined || b === undefined) return a === undefined ? 1 : -1;
    if (typeof a === 'string' && typeof b === 'string') return sign * collator.compare(a, b) || left - right;
    if (typeof a === 'string' || typeof b === 'string') return typeof a === 'string' ? sign : -sign;
    return a < b ? -sign : a > b ? sign : left - right;
  };
  const order = rows.map((_, at) => at);
  const last = rows.length - 1;
  // The second cut is made in the smaller part.
  if (start < rows.length / 2) {
    quickselect(order, end - 1, 0, last, compare);
    quickselect(order, start, 0, end - 1, compare);
  } else {
    quickselect(order, start, 0, last, compare);
    quickselect(order, end - 1, start, last, compare);
  }
  return order
    .slice(start, end)
    .sort(compare)
    .map((at) => rows[at] as Row);
}

function sortValue(value: unknown): string | number | bigint | undefined {
  const plain = value instanceof Date ? value.getTime() : value;
  if (typeof plain === 'number') return Number.isNaN(plain) ? undefined : plain;
  return typeof plain === 'bigint' ? plain : cellText(plain) || undefined;
}
