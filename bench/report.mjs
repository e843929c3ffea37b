// Markdown tables.
import { mapValues } from './measure.mjs';

export const ratio = (figure, other) => `${(figure / other).toFixed(2)}×`;

/** A row's figures, turned so that more is better. Its title ends in the unit, if they are times or sizes. */
export const meritsOf = (title, figures) =>
  /, (ms|MB)$/.test(title) ? mapValues(figures, (figure) => 1 / figure) : figures;

export function row(cells) {
  const show = (cell) =>
    typeof cell === 'number' ? cell.toLocaleString('en', { maximumSignificantDigits: 3 }) : (cell ?? '–');
  console.log(`| ${cells.map(show).join(' | ')} |`);
}

/** Gives a function that prints a Markdown table's heading the first time that it is called. */
export function table(columns) {
  let printed = false;
  return () => {
    if (printed) return;
    printed = true;
    console.log();
    row(columns);
    row(columns.map(() => '---'));
  };
}
