import { createServer, type AddressInfo, type Server } from 'node:net';

function listen(port: number, host: string): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server = createServer().on('error', reject);
    server.listen(port, host, () => {
      resolve(server);
    });
  });
}

const close = (server: Server) => new Promise((resolve) => server.close(resolve));

/** Loopback ports that were free a moment ago. Whoever binds one must be ready to find it taken. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = await Promise.all(Array.from({ length: count }, () => listen(0, '127.0.0.1')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map(close));
  return ports;
}
