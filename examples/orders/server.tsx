import { McpServer } from 'tsugite';
import {
  Alert,
  App,
  Badge,
  BarChart,
  Button,
  Card,
  Form,
  type FormState,
  Grid,
  LineChart,
  Progress,
  Row,
  readForm,
  Stack,
  Stat,
  Table,
  Tabs,
} from 'tsugite/apps';
import * as z from 'zod';
import { addOrder, getOrder, listOrders, type Order, salesBy, shipOrder } from './orders.js';

const status = z.enum(['open', 'shipped', 'closed']);
const TONES = { open: 'warning', shipped: 'info', closed: 'success' } as const;

const yen = (amount: number): string => `¥${amount.toLocaleString('en')}`;
const sum = (orders: Order[]): number => orders.reduce((total, order) => total + order.total, 0);
const StatusBadge = (order: Order) => <Badge tone={TONES[order.status]}>{order.status}</Badge>;

const board = new App({ name: 'orders', title: 'Orders board', size: { width: 900, height: 600 } });

board.get('/', (c) => {
  const chosen = status.safeParse(c.req.query('status')).data;
  return c.html(
    <Card
      title="Orders"
      actions={
        <Button variant="primary" href="/new">
          New order
        </Button>
      }
    >
      <Row>
        {[undefined, ...status.options].map((one) => (
          <Button href={one ? `/?status=${one}` : '/'} aria-current={String(one === chosen)}>
            {one ? one.charAt(0).toUpperCase() + one.slice(1) : 'All'}
          </Button>
        ))}
      </Row>
      <Table
        label="Orders"
        rows={listOrders(chosen)}
        pageSize={8}
        columns={[
          { key: 'id', label: 'Order', align: 'start', render: ({ id }) => <a href={`/orders/${id}`}>#{id}</a> },
          'customer',
          'product',
          'placed',
          { key: 'status', render: StatusBadge },
          { key: 'total', render: ({ total }) => yen(total) },
        ]}
      />
    </Card>,
  );
});

const Details = (order: Order) => (
  <Card id="order" title={`Order #${order.id}`} actions={<StatusBadge {...order} />}>
    <p>
      For {order.customer}, placed on {order.placed}.
    </p>
    <Grid>
      <Stat label="Product" value={order.product} hint={`${order.quantity} × ${yen(order.price)}`} />
      <Stat label="Total" value={yen(order.total)} />
    </Grid>
    <Row>
      {order.status === 'open' && (
        <Button
          variant="primary"
          hx-post={`/orders/${order.id}/ship`}
          hx-confirm={`Ship order #${order.id}?`}
          hx-target="#order"
          hx-swap="outerHTML"
        >
          Mark shipped
        </Button>
      )}
      <Button href="/">All orders</Button>
    </Row>
  </Card>
);

board.get('/orders/:id', (c) => {
  const order = getOrder(Number(c.req.param('id')));
  return order ? c.html(<Details {...order} />) : c.notFound();
});

board.post('/orders/:id/ship', (c) => {
  const order = getOrder(Number(c.req.param('id')));
  if (!order) return c.notFound();
  if (order.status === 'open') c.var.mcp.tellModel(`The user marked order ${shipOrder(order.id).id} as shipped.`);
  return c.html(<Details {...order} />);
});

const newOrder = z.object({
  customer: z.string().trim().min(2, 'Give at least two letters.').max(60),
  product: z.enum(['Stool', 'Shelf', 'Table', 'Tray', 'Bench']),
  quantity: z.int().min(1).max(99).default(1),
  price: z.int().min(1).max(10_000_000).describe('For one, in yen.'),
});

const OrderForm = (state: Partial<FormState>) => (
  <Form schema={newOrder} action="/orders" submit="Add order" {...state}>
    <Button href="/">Cancel</Button>
  </Form>
);

board.get('/new', (c) =>
  c.html(
    <Card title="New order">
      <OrderForm />
    </Card>,
  ),
);

board.post('/orders', async (c) => {
  const form = await readForm(c, newOrder);
  if (form.errors) return c.html(<OrderForm {...form} />, 422);
  const { id, customer } = addOrder(form.value);
  c.var.mcp.tellModel(`The user added order ${id}.`);
  return c.html(
    <Stack>
      <Alert tone="success">
        Added order #{id} for {customer}.
      </Alert>
      <Button href="/">All orders</Button>
    </Stack>,
  );
});

const dashboard = new App({ name: 'sales', title: 'Sales dashboard', size: { width: 900, height: 520 } });

dashboard.get('/', (c) => {
  const [all, open] = [listOrders(), listOrders('open')];
  return c.html(
    <Stack>
      <Grid>
        <Stat label="Sales" value={yen(sum(all))} hint="All time" />
        <Stat label="Orders" value={all.length} hint={`${open.length} open`} tone="warning" />
        <Stat label="Average order" value={yen(Math.round(sum(all) / all.length))} />
        <Stat label="Not yet shipped" value={yen(sum(open))} />
      </Grid>
      <Card title="Sales" actions={<Button mcp-message="What stands out in these sales?">Ask about this</Button>}>
        <Tabs
          label="Sales"
          tabs={[
            { label: 'By month', content: <LineChart label="Sales by month, in yen" data={salesBy('month')} /> },
            {
              label: 'By customer',
              content: (
                <Table
                  label="Customers"
                  search={false}
                  rows={salesBy('customer')}
                  columns={[
                    { key: 'label', label: 'Customer' },
                    { key: 'value', label: 'Sales', render: ({ value }) => yen(value) },
                  ]}
                />
              ),
            },
          ]}
        />
      </Card>
      <Card title="By product">
        <BarChart label="Sales by product, in yen" data={salesBy('product')} height={140} />
        <Progress label="Orders fulfilled" value={all.length - open.length} max={all.length} />
      </Card>
    </Stack>,
  );
});

const server = new McpServer({ name: 'orders', version: '1.0.0' });

server.tool(
  'orders_board',
  {
    description: 'Shows the orders on a board, where the user can search, ship and add them.',
    input: z.object({ status: status.optional() }),
    annotations: { readOnlyHint: true },
    app: board,
  },
  (input) => {
    const orders = listOrders(input.status);
    return { count: orders.length, total: sum(orders) };
  },
);

server.tool(
  'sales_dashboard',
  { description: 'Shows sales figures and charts.', annotations: { readOnlyHint: true }, app: dashboard },
  () => ({ total: sum(listOrders()), byMonth: salesBy('month'), byProduct: salesBy('product') }),
);

export default server;
