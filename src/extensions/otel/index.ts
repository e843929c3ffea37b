import type { Attributes } from '@opentelemetry/api';
import { messageOf } from '../../base/errors.js';
import { importPeer } from '../../base/optional.js';
import { VERSION } from '../../base/version.js';
import { CODES, ProtocolError, ToolError } from '../../protocol/errors.js';
import type { Middleware } from '../../server/contract/context.js';

const api = await importPeer(() => import('@opentelemetry/api'), '@opentelemetry/api', 'tsugite/otel');

const BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];
/** The conventions count these as the caller's faults, which do not fail a server's span. */
const CALLERS_FAULTS: number[] = [
  CODES.parse,
  CODES.invalidRequest,
  CODES.methodNotFound,
  CODES.invalidParams,
  CODES.legacyNotFound,
];
const NAMED_BY: Record<string, string | undefined> = {
  'tools/call': 'gen_ai.tool.name',
  'prompts/get': 'gen_ai.prompt.name',
};

/**
 * Middleware that gives each request a span and a duration, by the OpenTelemetry conventions for MCP. It uses the
 * providers that are registered, so set those up first. It records no arguments and no results.
 */
export function otel<Vars>(): Middleware<Vars> {
  const tracer = api.trace.getTracer('tsugite', VERSION);
  const durations = api.metrics.getMeter('tsugite', VERSION).createHistogram('mcp.server.operation.duration', {
    unit: 's',
    advice: { explicitBucketBoundaries: BUCKETS },
  });

  return (ctx, next) => {
    const { method, name } = ctx;
    const nameKey = name === undefined ? undefined : NAMED_BY[method];
    const attributes: Attributes = {
      'mcp.method.name': method,
      'mcp.protocol.version': ctx.client.protocol,
      ...(method === 'tools/call' && { 'gen_ai.operation.name': 'execute_tool' }),
      ...(nameKey && { [nameKey]: name }),
    };
    const around = api.context.active();
    const parent = api.propagation.extract(around, ctx.meta);
    // Where the request names its own parent, the span of the HTTP request is a link.
    const outer = api.trace.getSpanContext(around);
    const links = outer && outer !== api.trace.getSpanContext(parent) ? [{ context: outer }] : [];
    const onSpan = {
      ...attributes,
      ...(ctx.requestId !== undefined && { 'jsonrpc.request.id': String(ctx.requestId) }),
      ...(method.startsWith('resources/') && name !== undefined && { 'mcp.resource.uri': name }),
    };
    const started = performance.now();

    return tracer.startActiveSpan(
      nameKey ? `${method} ${name}` : method,
      { kind: api.SpanKind.SERVER, attributes: onSpan, links },
      parent,
      async (span) => {
        const fail = (type: string, message?: string): void => {
          attributes['error.type'] = type;
          span.setStatus({ code: api.SpanStatusCode.ERROR, message });
        };
        try {
          if ((await next()).isError) fail('tool_error');
        } catch (error) {
          if (error instanceof ProtocolError || method !== 'tools/call') {
            const code =
              error instanceof ProtocolError
                ? error.code
                : error instanceof ToolError
                  ? CODES.invalidParams
                  : CODES.internal;
            attributes['rpc.response.status_code'] = String(code);
            if (!CALLERS_FAULTS.includes(code)) fail(String(code), messageOf(error));
            // A name that does not exist is the caller's text, and would make a series for each guess.
            if (nameKey && code === CODES.invalidParams) delete attributes[nameKey];
          } else if ((error as Error | undefined)?.name !== 'InputRequired') fail('tool_error');
          throw error;
        } finally {
          span.setAttributes(attributes).end();
          durations.record((performance.now() - started) / 1000, attributes);
        }
      },
    );
  };
}
