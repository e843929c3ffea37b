import { McpServer } from 'tsugite';
import { App, Button, Card, Table } from 'tsugite/apps';

const chores = [
  { id: 1, chore: 'Oil the hinges', done: false },
  { id: 2, chore: 'Sharpen the chisels', done: false },
];

const Chores = () => (
  <Table
    src="/"
    rows={chores}
    columns={[
      'chore',
      'done',
      {
        label: 'Action',
        render: ({ id, done }) => (
          <Button hx-post={`/chores/${id}`} hx-target="#chores">
            {done ? 'Undo' : 'Finish'}
          </Button>
        ),
      },
    ]}
  />
);

const app = new App({ name: 'chores', title: 'Chores' });

app.get('/', (c) =>
  c.html(
    <Card title="Chores">
      <div id="chores">
        <Chores />
      </div>
    </Card>,
  ),
);

app.post('/chores/:id', (c) => {
  const found = chores.find(({ id }) => id === Number(c.req.param('id')));
  if (!found) return c.notFound();
  found.done = !found.done;
  c.var.mcp.tellModel(`"${found.chore}" is now ${found.done ? 'done' : 'open'}.`);
  return c.html(<Chores />);
});

const server = new McpServer({ name: 'my-server', version: '0.1.0' });

server.tool(
  'show_chores',
  { description: 'Shows the chores, which the user can tick off.', annotations: { readOnlyHint: true }, app },
  () => ({ open: chores.filter(({ done }) => !done).length }),
);

export default server;
