// What the load generators send, each with the texts that its reply must hold.
export const call = (name, args, ...expected) => ({
  method: 'tools/call',
  params: { name, arguments: args },
  expected,
});
export const list = (tools) => ({ method: 'tools/list', params: {}, expected: [`search_${tools - 1}"`] });

export const ADD = call('add', { a: 40, b: 2 }, '"text":"42"');
/** The last record must be there twice: in the text, and as structured content. */
export const ROWS = call('find', { query: 'Order number', limit: 20 }, '\\"id\\":19', '"id":19');
export const ECHO = call('echo', { text: `${'lorem ipsum '.repeat(666_666)}the end` }, 'the end');

const line = (_, n) => ({ sku: `SKU-${n}`, name: `Item number ${n}`, quantity: 2, price: 1.5 });
export const ORDER = call(
  'order',
  { customer: { id: 'c1', name: 'A customer' }, lines: Array.from({ length: 50 }, line) },
  '\\"total\\":150',
);
