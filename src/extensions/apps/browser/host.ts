// JSON-RPC with the host, over postMessage.

// biome-ignore lint/suspicious/noExplicitAny: each caller knows the shape that its method has
type Payload = any;

const waiting = new Map<unknown, { resolve(result: Payload): void; reject(error: unknown): void }>();
const handlers = new Map<string, (params: Payload) => void>();
let lastId = 0;

function post(message: object): void {
  parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
}

export function notify(method: string, params: object = {}): void {
  post({ method, params });
}

export function request<Result>(method: string, params: object, signal?: AbortSignal | null): Promise<Result> {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    waiting.set(id, { resolve, reject });
    // Without this, a slow old response would overwrite a newer one.
    signal?.addEventListener('abort', () => {
      if (waiting.delete(id)) notify('notifications/cancelled', { requestId: id });
      reject(signal.reason);
    });
    post({ id, method, params });
  });
}

export function on<Params>(method: string, handler: (params: Params) => void): void {
  handlers.set(method, handler);
}

// VS Code patches addEventListener, and not `onmessage`.
addEventListener('message', ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== '2.0') return;
  const { id, method, params, result, error } = data;
  if (method === undefined) {
    const pending = waiting.get(id);
    waiting.delete(id);
    if (error) pending?.reject(new Error(error.message));
    else pending?.resolve(result);
  } else if (id === undefined) handlers.get(method)?.(params ?? {});
  else if (method === 'ping' || method === 'ui/resource-teardown') post({ id, result: {} });
  else post({ id, error: { code: -32601, message: `The view has no method ${method}.` } });
});
