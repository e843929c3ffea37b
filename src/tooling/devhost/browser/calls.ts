import type { Progress } from '@modelcontextprotocol/client';
import { effect, type Signal, signal, untracked } from '@preact/signals';
import type { JsonObject } from '../../../base/json.js';
import type { Failure } from '../wire.js';
import { request, status } from './connection.js';
import { type Item, items } from './items.js';

/** Something that an app asked of the host. */
export interface Said {
  kind: 'context' | 'message' | 'link' | 'download';
  text: string;
  href?: string;
}

export interface Call {
  readonly id: number;
  readonly item: Item;
  readonly values: JsonObject;
  /** The start of the server that it went to. */
  readonly generation: number;
  readonly progress: Signal<Progress | undefined>;
  readonly outcome: Signal<{ ms: number; result?: JsonObject; error?: Failure } | undefined>;
  readonly said: Signal<Said[]>;
  cancel(): void;
}

const MOST_KEPT = 200;

/** Newest first. */
export const history = signal<Call[]>([]);
export const shown = signal<Call | undefined>(undefined);

export function run({ key }: Item, values: JsonObject): void {
  const item = items.value.find((one) => one.key === key);
  if (!item) return;
  const controller = new AbortController();
  const call: Call = {
    id: (history.value[0]?.id ?? 0) + 1,
    item,
    values,
    generation: status.value.generation,
    progress: signal(undefined),
    outcome: signal(undefined),
    said: signal([]),
    cancel: () => controller.abort(),
  };
  history.value = [call, ...history.value.slice(0, MOST_KEPT - 1)];
  shown.value = call;
  const start = performance.now();
  const end = (outcome: object): void => {
    call.outcome.value = { ms: Math.round(performance.now() - start), ...outcome };
  };
  const onProgress = (progress: Progress): void => {
    call.progress.value = progress;
  };
  Promise.resolve()
    .then(() => request<JsonObject>(item.method, item.params(values), { signal: controller.signal, onProgress }))
    .then(
      (result) => end({ result }),
      (error: Failure) => end({ error }),
    );
}

// After a restart, what is on show is fetched again, unless that could change something.
effect(() => {
  const { state, generation } = status.value;
  untracked(() => {
    const call = shown.value;
    const item = items.value.find(({ key }) => key === call?.item.key);
    const harmless = item && (!item.tool || item.tool.annotations?.readOnlyHint);
    if (state === 'ready' && call && call.generation !== generation && harmless) run(item, call.values);
  });
});
