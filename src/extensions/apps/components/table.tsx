import { type Child, useContext } from 'hono/jsx';
import { checksum } from '../../../base/hash.js';
import type { JSX } from '../jsx-runtime.js';
import { RenderingContext } from '../page-load.js';
import { VIRTUAL_ORIGIN } from '../wire.js';
import { humanize } from './basics.js';
import { cellText, queryArray, type RowPage, type RowQuery, type RowSource } from './rows.js';

export interface Column<Row> {
  /** The field that is shown, searched and sorted by. A column of buttons needs none. */
  key?: keyof Row & string;
  /** Default: the key, in words. */
  label?: string;
  render?: (row: Row) => Child;
  /** Default: `'end'` for numbers. */
  align?: 'start' | 'end';
  sortable?: boolean;
}

interface TableProps<Row> {
  rows: RowSource<Row>;
  /** Default: every field of the first rows. */
  columns?: readonly ((keyof Row & string) | Column<Row>)[];
  /** Prefixes its query parameters. Default: its place among the route's tables. */
  id?: string;
  /** The GET route that renders it. Default: the current one, which the reply to a write does not have. */
  src?: string;
  /** Its name for screen readers. */
  label?: string;
  /** Default: 20. */
  pageSize?: number;
  search?: boolean;
  /** Shown when there are no rows. */
  empty?: Child;
}

const ROWS_TO_INFER_FROM = 100;
const LONGEST_SEARCH = 200;
/** In a narrow frame the table scrolls, rather than break names and dates over lines. */
const LONGEST_UNBROKEN = 28;

/** Rows that the person can search, sort and page. It does that on the server, by requesting its own route again. */
export function Table<Row extends object>(props: TableProps<Row>): JSX.Element {
  const rendering = useContext(RenderingContext);
  const id = props.id ?? `table${rendering && rendering.tables++ > 0 ? rendering.tables : ''}`;
  if (!/^[\w-]+$/.test(id)) throw new TypeError(`A Table's id holds letters, digits, _ and -, and is "${id}".`);
  if (props.src === undefined && rendering?.method !== 'GET') {
    throw new TypeError(`The Table "${id}" is not in the reply to a GET, so it needs src: the route that renders it.`);
  }
  const url = new URL(props.src ?? (rendering?.url as URL), rendering?.url ?? VIRTUAL_ORIGIN);
  return render(props, id, url);
}

interface Loaded<Row> extends RowPage<Row>, Omit<RowQuery, 'offset'> {
  columns: Column<Row>[];
  page: number;
  pages: number;
}

async function load<Row extends object>(
  { rows: source, columns: given, pageSize: limit = 20 }: TableProps<Row>,
  state: (name: string) => string,
): Promise<Loaded<Row>> {
  if (!Number.isInteger(limit) || limit < 1) throw new TypeError("A Table's pageSize must be a whole number above 0.");
  // The sort key comes from the URL and may end up in SQL, so the columns are settled before it is passed on.
  const sample = async (): Promise<readonly Row[]> =>
    typeof source === 'function'
      ? (await source({ search: '', sort: undefined, offset: 0, limit })).rows
      : source.slice(0, ROWS_TO_INFER_FROM);
  const names = given ?? ([...new Set((await sample()).flatMap(Object.keys))] as (keyof Row & string)[]);
  const columns = names.map((column): Column<Row> => (typeof column === 'string' ? { key: column } : column));
  const keys = columns.flatMap(({ key }) => key ?? []);
  const sortKey = columns.find(({ key, sortable }) => key === state('sort') && sortable !== false)?.key;
  const sort: RowQuery['sort'] =
    sortKey === undefined ? undefined : { key: sortKey, direction: state('order') === 'desc' ? 'desc' : 'asc' };
  const search = state('search').slice(0, LONGEST_SEARCH).trim();
  const fetchPage = async (page: number): Promise<RowPage<Row> & { page: number; pages: number }> => {
    const query = { search, sort, offset: (page - 1) * limit, limit };
    const { rows, total } = typeof source === 'function' ? await source(query) : queryArray(source, keys, query);
    return { rows, total: Number(total), page, pages: Math.max(1, Math.ceil(Number(total) / limit)) };
  };
  const asked = await fetchPage(/^[1-9]\d{0,8}$/.test(state('page')) ? Number(state('page')) : 1);
  // Rows may have gone since the link was made.
  return { ...(asked.page > asked.pages ? await fetchPage(asked.pages) : asked), columns, sort, search, limit };
}

async function render<Row extends object>(props: TableProps<Row>, id: string, url: URL): Promise<Awaited<JSX.Element>> {
  const { rows, total, page, pages, columns, sort, search, limit } = await load(
    props,
    (name) => url.searchParams.get(`${id}_${name}`) ?? '',
  );
  const { label = 'Table', search: searchable = true, empty = 'Nothing to show.' } = props;

  /** The attributes that request this table again, with some of its state changed. */
  function requesting(changes: Record<string, string | number>): Record<string, string | undefined> {
    const query = new URLSearchParams(url.search);
    for (const name of ['page', 'search']) query.delete(`${id}_${name}`);
    for (const [name, value] of Object.entries(changes)) query.set(`${id}_${name}`, String(value));
    return {
      'hx-get': `${url.pathname.replace(/^\/+/, '/')}?${query}`,
      'hx-select': `[data-table="${id}"]`,
      'hx-target': 'closest .t-table',
      'hx-swap': 'outerMorph',
      'hx-sync': 'closest .t-table:replace',
      'hx-include': searchable ? `previous [name="${id}_search"]` : undefined,
    };
  }

  const endAligned = columns.map(
    ({ key, align }) =>
      (align ? align === 'end' : rows.some((row) => key && /number|bigint/.test(typeof row[key]))) || undefined,
  );
  // A record's id is often in no column.
  const fieldsOf = (row: Row): string[] =>
    [
      ...columns.map(({ key }) => key && row[key]),
      ...Object.values(row).filter((value) => typeof value !== 'object'),
    ].map(cellText);
  const first = (page - 1) * limit + 1;
  const count = (number: number): string => number.toLocaleString('en');
  const pageButton = (to: number, text: string): JSX.Element => {
    const exists = to >= 1 && to <= pages;
    // `disabled` would throw away the keyboard's place on reaching the last page.
    return (
      <button
        type="button"
        class="t-button"
        aria-disabled={exists ? undefined : 'true'}
        {...requesting({ page: exists ? to : page })}
      >
        {text}
      </button>
    );
  };

  return await (
    <div class="t-table t-stack" id={props.id} data-table={id}>
      {searchable && (
        <search
          {...requesting({})}
          hx-include="find input"
          hx-trigger="input[!event.isComposing] delay:200ms, compositionend delay:200ms"
        >
          <input
            type="search"
            name={`${id}_search`}
            value={search}
            form=""
            placeholder="Search"
            aria-label={`Search: ${label}`}
            maxlength={LONGEST_SEARCH}
            hx-morph-skip
          />
        </search>
      )}
      <section class="t-scroll" aria-label={label} tabindex={0}>
        <table>
          <thead>
            <tr>
              {columns.map(({ key, label: heading = humanize(key ?? ''), sortable }, at) => {
                const direction = sort && sort.key === key ? sort.direction : undefined;
                return (
                  <th scope="col" data-end={endAligned[at]} aria-sort={direction && `${direction}ending`}>
                    {key === undefined || sortable === false ? (
                      heading || <span class="t-unseen">Actions</span>
                    ) : (
                      <button type="button" {...requesting({ sort: key, order: direction === 'asc' ? 'desc' : 'asc' })}>
                        {heading}
                      </button>
                    )}
                  </th>
                );
              })}
            </tr>
          </thead>
          {/* Another id makes the morph replace the rows, so that no input keeps its value in another record's row. */}
          <tbody id={`${id}-rows-${checksum(JSON.stringify([page, sort, search, rows.map(fieldsOf)]))}`}>
            {rows.map((row) => (
              <tr>
                {columns.map(({ key, render: cell }, at) => {
                  const text = key === undefined ? '' : cellText(row[key]);
                  return (
                    <td data-end={endAligned[at]} data-short={text.length <= LONGEST_UNBROKEN || undefined}>
                      {cell ? cell(row) : text}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
        {total === 0 && <p class="t-empty">{search ? `Nothing matches “${search}”.` : empty}</p>}
      </section>
      <div class="t-row t-spread">
        <small role="status">
          {pages > 1
            ? `${count(first)}–${count(first + rows.length - 1)} of ${count(total)}`
            : `${count(total)} ${total === 1 ? 'row' : 'rows'}`}
        </small>
        {pages > 1 && (
          <div class="t-row">
            {pageButton(page - 1, 'Previous')}
            {pageButton(page + 1, 'Next')}
          </div>
        )}
      </div>
    </div>
  );
}
