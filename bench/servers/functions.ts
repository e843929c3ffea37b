/** Adds two numbers. */
export function add(a: number, b: number): number {
  return a + b;
}

interface Line {
  sku: string;
  name: string;
  quantity: number;
  price: number;
}

/** Adds up an order. */
export function order({ lines }: { customer: { id: string; name: string }; lines: Line[] }): { total: number } {
  return { total: lines.reduce((sum, { quantity, price }) => sum + quantity * price, 0) };
}
