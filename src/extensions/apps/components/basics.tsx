import { type Child, useContext } from 'hono/jsx';
import { checksum } from '../../../base/hash.js';
import type { JSX } from '../jsx-runtime.js';
import { RenderingContext } from '../page-load.js';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'danger';

/** Any other attribute, `hx-*` included, goes on to the element. */
export interface Attributes {
  class?: string;
  children?: Child;
  [attribute: string]: unknown;
}

export function classes(...names: unknown[]): string {
  return names.filter(Boolean).join(' ');
}

/** Children one above another. */
export function Stack({ class: more, ...rest }: Attributes): JSX.Element {
  return <div class={classes('t-stack', more)} {...rest} />;
}

/** Children side by side, wrapping where there is no room. `spread` pushes them to both ends. */
export function Row({ spread, class: more, ...rest }: Attributes & { spread?: boolean }): JSX.Element {
  return <div class={classes('t-row', spread && 't-spread', more)} {...rest} />;
}

/** As many equal columns as fit, each at least `min` pixels wide. */
export function Grid({ min = 136, class: more, ...rest }: Attributes & { min?: number }): JSX.Element {
  return <div class={classes('t-grid', more)} style={`--t-min:${Number(min)}px`} {...rest} />;
}

/** A bordered section. `actions` sit beside its title. */
export function Card({
  title,
  actions,
  children,
  class: more,
  ...rest
}: Attributes & { title?: Child; actions?: Child }): JSX.Element {
  return (
    <section class={classes('t-card t-stack', more)} {...rest}>
      {(title || actions) && (
        <header class="t-row t-spread">
          {title && <h2>{title}</h2>}
          {actions && <div class="t-row">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

/** A button, or with `href` a link that looks like one. Give it `type="submit"` to send its form. */
export function Button({
  variant,
  href,
  class: more,
  ...rest
}: Attributes & { variant?: 'primary' | 'danger' | 'quiet'; href?: string }): JSX.Element {
  const name = classes('t-button', variant && `t-${variant}`, more);
  return href === undefined ? (
    <button type="button" class={name} {...rest} />
  ) : (
    <a href={href} class={name} {...rest} />
  );
}

/** A short status. */
export function Badge({ tone = 'neutral', class: more, ...rest }: Attributes & { tone?: Tone }): JSX.Element {
  return <span class={classes('t-badge', more)} data-tone={tone} {...rest} />;
}

/** A message that screen readers announce. */
export function Alert({
  tone = 'info',
  title,
  children,
  class: more,
  ...rest
}: Attributes & { tone?: Tone; title?: Child }): JSX.Element {
  return (
    <div class={classes('t-alert', more)} data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'} {...rest}>
      {title && <strong>{title}</strong>}
      {children}
    </div>
  );
}

/** One figure with its label. `tone` colours the `hint` under it. */
export function Stat({
  label,
  value,
  hint,
  tone,
  class: more,
  ...rest
}: Attributes & { label: Child; value: Child; hint?: Child; tone?: Tone }): JSX.Element {
  return (
    <dl class={classes('t-stat', more)} {...rest}>
      <dt>{label}</dt>
      <dd>{typeof value === 'number' ? value.toLocaleString('en', { maximumFractionDigits: 20 }) : value}</dd>
      {hint && <dd data-tone={tone}>{hint}</dd>}
    </dl>
  );
}

/** How far something has come, out of `max`. Without a `value`, only that it is under way. */
export function Progress({
  label,
  value,
  max = 100,
  class: more,
  ...rest
}: Attributes & { label: string; value?: number; max?: number }): JSX.Element {
  return (
    <label class={classes('t-progress', more)} {...rest}>
      <span>{label}</span>
      {value !== undefined && max > 0 && <span>{Math.round((100 * value) / max)}%</span>}
      <progress value={value} max={max} />
    </label>
  );
}

interface Tab {
  label: Child;
  content?: Child;
  /** A route that is fetched when the tab is first shown. */
  src?: string;
}

/** Panels of which one shows at a time. The arrow keys move between them. */
export function Tabs({
  tabs,
  label,
  selected = 0,
  ...rest
}: Attributes & { tabs: Tab[]; label?: string; selected?: number }): JSX.Element {
  const rendering = useContext(RenderingContext);
  // Fragments from several routes share a document, so a counter alone would repeat. A random id would not replay.
  const id = `tabs-${checksum(`${rendering?.url.pathname}${rendering?.url.search} ${rendering && rendering.tabs++} ${label}`)}`;
  return (
    <div {...rest}>
      <div class="t-tabs" role="tablist" aria-label={label}>
        {tabs.map((tab, at) => (
          <button
            type="button"
            role="tab"
            id={`${id}-${at}`}
            aria-controls={`${id}-${at}-panel`}
            aria-selected={at === selected ? 'true' : 'false'}
            tabindex={at === selected ? 0 : -1}
          >
            {tab.label}
          </button>
        ))}
      </div>
      {tabs.map(({ content, src }, at) => (
        <div
          class="t-stack"
          role="tabpanel"
          id={`${id}-${at}-panel`}
          aria-labelledby={`${id}-${at}`}
          hidden={at !== selected}
          hx-get={src}
          hx-trigger={src && (at === selected ? 'load' : 'shown once')}
        >
          {content}
        </div>
      ))}
    </div>
  );
}

/** `unitPrice` and `unit_price` become `Unit price`. */
export function humanize(key: string): string {
  const words = key
    .replace(/([a-z\d])([A-Z])(?![A-Z])/g, (_, end, start) => `${end} ${start.toLowerCase()}`)
    .replace(/[_-]+/g, ' ');
  return words.replace(/\bid\b/g, 'ID').replace(/^./, (first) => first.toUpperCase());
}
