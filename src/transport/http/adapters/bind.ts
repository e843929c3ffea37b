import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';

export async function bind(server: Server, port: number, host: string): Promise<AddressInfo> {
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE'
      ? new Error(`Port ${port} is in use. Stop the program that has it, or choose another port.`)
      : error;
  });
  return server.address() as AddressInfo;
}
