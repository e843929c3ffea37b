import { answer } from './server.mjs';

let partial = '';
let out = '';
const flush = () => {
  process.stdout.write(out);
  out = '';
};
const send = (line) => {
  if (line && !out) process.nextTick(flush);
  if (line) out += `${line}\n`;
};
process.stdin.setEncoding('utf8').on('data', (chunk) => {
  const lines = chunk.split('\n');
  lines[0] = partial + lines[0];
  partial = lines.pop();
  for (const line of lines) answer(line, send);
});
