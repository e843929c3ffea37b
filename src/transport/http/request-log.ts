import type { Request } from '../../protocol/jsonrpc.js';
import { writeJsonLine } from '../../server/report.js';
import type { Exchange } from './exchange.js';

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value.slice(0, 200) : undefined);

/** Starts timing a request, and gives what writes its line. Arguments, results and credentials are left out. */
export function timeRequest(
  { method, params }: Request,
  { caller }: Exchange,
): (json: string | undefined, code: number | undefined) => void {
  const started = performance.now();
  return (json, code) => {
    const failed = json?.endsWith('"isError":true}}') || json?.includes('],"isError":true');
    const outcome = json === undefined ? 'cancelled' : code !== undefined ? 'error' : failed ? 'tool_error' : 'ok';
    const ms = Math.round((performance.now() - started) * 10) / 10;
    const fields = {
      method: text(method),
      name: text(params?.name ?? params?.uri),
      subject: caller?.subject,
      outcome,
      code,
      ms,
    };
    writeJsonLine(code !== undefined || failed ? 'warn' : 'info', 'request', fields);
  };
}
