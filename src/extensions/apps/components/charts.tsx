import type { Child } from 'hono/jsx';
import { shorten } from '../../../schema/issues.js';
import type { JSX } from '../jsx-runtime.js';
import { classes } from './basics.js';

export interface Point {
  label: string;
  /** One that is not a finite number leaves a gap. */
  value: number | null | undefined;
}

interface ChartProps {
  data: readonly Point[];
  /** Says what the chart shows, to screen readers too. */
  label?: string;
  /** Writes a value on the axis and in tooltips. */
  format?: (value: number) => string;
  /** In pixels. Default: 180. */
  height?: number;
}

/** A point with a value, and its place in percent of the plot, so that the chart stretches and its text does not. */
interface Mark {
  readonly x: number;
  readonly y: number;
  readonly index: number;
  readonly tip: string;
}

const MOST_LABELS = 12;
const MOST_DOTS = 60;
/** How many characters of labels fit under a chart, at the two widths that the style sheet tells apart. */
const NARROW = 32;
const MEDIUM = 56;

const percent = (number: number): string => `${Number(number.toFixed(2))}%`;
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** Round values that cover the data and zero. */
function ticksFor(values: readonly number[]): number[] {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 0) || (low ? 0 : 1);
  const rough = high / 4 - low / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, at) =>
    Number(((first + at) * step).toPrecision(12)),
  );
}

function chart(
  { data, label = 'Chart', format, height = 180 }: ChartProps,
  draw: (marks: Mark[], zero: number) => Child,
): JSX.Element {
  const known = data.flatMap(({ label: name, value }, index) =>
    Number.isFinite(value) ? { name, value: value as number, index } : [],
  );
  if (known.length === 0) return <p class="t-empty">{label}: no data.</p>;
  const ticks = ticksFor(known.map(({ value }) => value));
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const yOf = (value: number): number => (100 * (high - value)) / (high - low);
  const xOf = (index: number): number => (100 * (index + 0.5)) / data.length;
  const marks = known.map(({ name, value, index }) => ({
    x: xOf(index),
    y: yOf(value),
    index,
    tip: `${name}: ${format?.(value) ?? value.toLocaleString('en')}`,
  }));
  const tickTexts = ticks.map((tick) => format?.(tick) ?? compact.format(tick));
  const every = Math.ceil(data.length / MOST_LABELS);
  const labels = data.flatMap(({ label: name }, index) => (index % every === 0 ? { name: String(name), index } : []));
  const longest = Math.max(7, Math.floor(40 / labels.length));
  const needed = labels.length * (1 + Math.min(longest, Math.max(...labels.map(({ name }) => name.length))));
  const fitsIn = (characters: number, at: number): boolean => at % Math.ceil(needed / characters) === 0;
  const gutter = Math.max(...tickTexts.map((text) => text.length));
  return (
    <figure class="t-chart" style={`--t-gutter:${gutter}ch`}>
      <svg
        role="img"
        aria-label={`${label}. ${shorten(
          marks
            .slice(0, 50)
            .map(({ tip }) => tip)
            .join('; '),
          1000,
        )}`}
        width="100%"
        height={Number(height)}
      >
        {ticks.map((tick, at) => (
          <>
            <line x2="100%" y1={percent(yOf(tick))} y2={percent(yOf(tick))} />
            <text x="-8" y={percent(yOf(tick))} dy="4" text-anchor="end">
              {tickTexts[at]}
            </text>
          </>
        ))}
        {draw(marks, yOf(0))}
        <g class="t-labels" text-anchor="middle">
          {labels.map(({ name, index }, at) => (
            <text
              x={percent(xOf(index))}
              y="100%"
              dy="18"
              class={classes(!fitsIn(NARROW, at) && 't-not-narrow', !fitsIn(MEDIUM, at) && 't-not-medium') || undefined}
            >
              {shorten(name, longest)}
            </text>
          ))}
        </g>
      </svg>
    </figure>
  );
}

/** A bar for each point, as inline SVG. */
export function BarChart(props: ChartProps): JSX.Element {
  const width = Math.min(12, 64 / props.data.length);
  return chart(props, (marks, zero) =>
    marks.map(({ x, y, tip }) => (
      <rect
        x={percent(x - width / 2)}
        y={percent(Math.min(y, zero))}
        width={percent(width)}
        height={percent(Math.abs(zero - y))}
        rx="3"
      >
        <title>{tip}</title>
      </rect>
    )),
  );
}

/** A line through the points, as inline SVG. */
export function LineChart(props: ChartProps): JSX.Element {
  return chart(props, (marks) => {
    const path = marks.map(
      ({ x, y, index }, at) => `${marks[at - 1]?.index === index - 1 ? 'L' : 'M'}${x.toFixed(2)} ${y.toFixed(1)}h0`,
    );
    return (
      <>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <path d={path.join('')} vector-effect="non-scaling-stroke" />
        </svg>
        {marks.length <= MOST_DOTS &&
          marks.map(({ x, y, tip }) => (
            <circle cx={percent(x)} cy={percent(y)} r="3.5">
              <title>{tip}</title>
            </circle>
          ))}
      </>
    );
  });
}
