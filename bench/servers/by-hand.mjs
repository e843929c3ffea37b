// What `--functions` makes of functions.ts, written by hand.
import { McpServer } from 'tsugite';
import * as z from 'zod';
import { add, order } from './functions.ts';
import { tools } from './tools.mjs';

const server = new McpServer({ name: 'functions' });
server.tool('add', { input: tools[0].input, output: z.number() }, ({ a, b }) => add(a, b));
server.tool('order', { input: tools[2].input, output: z.object({ total: z.number() }) }, order);

export default server;
