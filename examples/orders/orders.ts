// A shop's orders, in memory, with made-up sample data. This module knows nothing of MCP.

export type Status = 'open' | 'shipped' | 'closed';

export interface NewOrder {
  /** Who it is for. */
  customer: string;
  product: string;
  quantity: number;
  /** The price of one, in yen. */
  price: number;
}

export interface Order extends NewOrder {
  id: number;
  total: number;
  status: Status;
  /** The day it was placed, as YYYY-MM-DD. */
  placed: string;
}

const CUSTOMERS = [
  'North Workshop',
  'Harbour Café',
  '山の木工所',
  'Studio Nine',
  'Riverside School',
  'Maple & Pine',
  'Corner Books',
];
const PRODUCTS = Object.entries({ Stool: 12_000, Shelf: 28_000, Table: 86_000, Tray: 4500, Bench: 42_000 });

const orders: Order[] = Array.from({ length: 48 }, (_, n) => {
  const [product, price] = PRODUCTS[(n * 3 + (n >> 3)) % PRODUCTS.length] as [string, number];
  const quantity = 1 + ((n * n) % 3) + (n >> 4);
  const status = n < 24 ? 'closed' : n < 38 || n % 4 === 0 ? 'shipped' : 'open';
  const placed = new Date(Date.UTC(2026, 6, 2 + Math.floor(n * 3.8))).toISOString().slice(0, 10);
  const customer = CUSTOMERS[(n * 5) % CUSTOMERS.length] as string;
  return { id: 1001 + n, customer, product, quantity, price, total: quantity * price, status, placed };
});

/**
 * Lists orders, newest first.
 * @param status Only the orders with this status.
 */
export function listOrders(status?: Status): Order[] {
  return orders.filter((order) => !status || order.status === status).reverse();
}

/**
 * Looks up one order.
 * @param id The order's number.
 */
export function getOrder(id: number): Order | undefined {
  return orders.find((order) => order.id === id);
}

/**
 * Marks an open order as shipped.
 * @param id The order's number.
 */
export function shipOrder(id: number): Order {
  const order = getOrder(id);
  if (order?.status !== 'open') throw new Error(`There is no open order ${id}.`);
  order.status = 'shipped';
  return order;
}

/** Places a new order. */
export function addOrder(order: NewOrder): Order {
  const placed = new Date().toISOString().slice(0, 10);
  const added: Order = {
    ...order,
    id: 1001 + orders.length,
    total: order.quantity * order.price,
    status: 'open',
    placed,
  };
  orders.push(added);
  return added;
}

/**
 * Adds up sales, in yen.
 * @param by What to group them by.
 */
export function salesBy(by: 'month' | 'product' | 'customer'): { label: string; value: number }[] {
  const sums = new Map<string, number>();
  for (const order of orders) {
    const label = by === 'month' ? order.placed.slice(0, 7) : order[by];
    sums.set(label, (sums.get(label) ?? 0) + order.total);
  }
  return Array.from(sums, ([label, value]) => ({ label, value }));
}
