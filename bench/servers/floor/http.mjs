import { listen } from '../listen.mjs';
import { answer } from './server.mjs';

await listen((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () =>
    answer(Buffer.concat(chunks).toString(), (body) => {
      response
        .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
        .end(body);
    }),
  );
});
