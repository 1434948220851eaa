// Servers on loopback, gone after the test.
import { createServer, request } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** An address that reaches this machine's loopback, but that the proxy rules do not exempt as they do 127.0.0.1. */
export const PROXIED_HOST = '0.0.0.0';

async function listening(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined)));
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

export const serve = async (handle) => `http://127.0.0.1:${await listening(createServer(handle))}`;
export const silentServer = async () => `http://127.0.0.1:${await listening(createTcpServer())}`;

function tunnel(client, port, greeting) {
  const server = connect(port, '127.0.0.1', () => client.write(greeting));
  server.on('error', () => client.destroy());
  client.on('close', () => server.destroy());
  client.pipe(server).pipe(client);
}

/** An HTTP proxy that takes every host for loopback. `seen` has the hosts that it was asked for. */
export async function httpProxy(credentials) {
  const seen = [];
  const isKnown = ({ headers }) => !credentials || headers['proxy-authorization'] === `Basic ${btoa(credentials)}`;
  const server = createServer((incoming, response) => {
    const { host, port, pathname, search } = new URL(incoming.url);
    seen.push(host);
    const options = {
      host: '127.0.0.1',
      port,
      path: pathname + search,
      method: incoming.method,
      headers: incoming.headers,
    };
    incoming.pipe(request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
  }).on('connect', (incoming, client) => {
    seen.push(incoming.url);
    if (isKnown(incoming)) tunnel(client, Number(incoming.url.split(':').at(-1)), 'HTTP/1.1 200 OK\r\n\r\n');
    else client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  return { seen, host: `127.0.0.1:${await listening(server)}` };
}

export async function socksProxy() {
  const seen = [];
  const server = createTcpServer((client) =>
    client.once('data', () => {
      client.write(Buffer.from([5, 0]));
      client.once('data', (asked) => {
        seen.push(asked.readUInt16BE(asked.length - 2));
        tunnel(client, seen.at(-1), Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      });
    }),
  );
  return { seen, host: `127.0.0.1:${await listening(server)}` };
}
