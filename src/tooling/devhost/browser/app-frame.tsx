import type { CallToolResult } from '@modelcontextprotocol/client';
import {
  buildAllowAttribute,
  type McpUiDisplayMode,
  type McpUiHostContext,
  type McpUiResourceMeta,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import { effect, useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { messageOf } from '../../../base/errors.js';
import { connectFrame, makeBridge } from './bridge.js';
import type { Call } from './calls.js';
import { request, status } from './connection.js';
import { settings } from './settings.js';

const MOST_HEIGHT = 5000;

/** One showing of an app. Its owner gives it a new key whenever it must start over. */
export function AppFrame({ call, uri }: { call: Call; uri: string }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const problem = useSignal('');
  const mode = useSignal<McpUiDisplayMode>('inline');

  useEffect(() => {
    const frame = Object.assign(document.createElement('iframe'), { title: 'App' });
    const context = (): McpUiHostContext => ({
      theme: settings.theme.value,
      displayMode: mode.value,
      availableDisplayModes: ['inline', 'fullscreen'],
      containerDimensions: {
        width: settings.width.value || (holder.current?.clientWidth ?? 0),
        maxHeight: MOST_HEIGHT,
      },
      toolInfo: call.item.tool && { tool: call.item.tool },
      locale: navigator.language,
      platform: 'web',
    });
    const bridge = makeBridge(call, context());
    const undo: (() => void)[] = [() => void bridge.close()];
    let gone = false;
    bridge.onsizechange = ({ height }) =>
      height !== undefined && frame.style.setProperty('--height', `${Math.min(height, MOST_HEIGHT)}px`);
    bridge.onrequestdisplaymode = async (asked) => {
      if (asked.mode !== 'pip') mode.value = asked.mode;
      return { mode: mode.value };
    };
    bridge.oninitialized = () => {
      void bridge.sendToolInput({ arguments: call.values });
      // A page from before a restart would hide the change, so the app is left to fetch its own.
      const keepsMeta = !settings.dropMeta.value && call.generation === status.value.generation;
      undo.push(
        effect(() => bridge.setHostContext(context())),
        effect(() => {
          const { result, error } = call.outcome.value ?? {};
          if (error) void bridge.sendToolCancelled({ reason: error.message });
          if (result)
            void bridge.sendToolResult({ ...result, _meta: keepsMeta ? result._meta : undefined } as CallToolResult);
        }),
      );
    };
    request<{ path: string; sandbox: string; ui: McpUiResourceMeta }>('app/open', {
      uri,
      lenient: settings.lenient.value,
    })
      .then(async ({ path, sandbox, ui }) => {
        if (gone) return;
        frame.sandbox.value = sandbox;
        frame.allow = buildAllowAttribute(ui.permissions);
        holder.current?.append(frame);
        await connectFrame(bridge, frame.contentWindow as Window);
        frame.src = `http://127.0.0.1:${location.port}${path}`;
      })
      .catch((error: unknown) => {
        problem.value = messageOf(error);
      });
    return () => {
      gone = true;
      for (const step of undo) step();
    };
  }, []);

  return (
    <div class="app" data-mode={mode.value}>
      {problem.value && (
        <p class="problem" role="alert">
          {problem.value}
        </p>
      )}
      {mode.value === 'fullscreen' && (
        <button
          type="button"
          onClick={() => {
            mode.value = 'inline';
          }}
        >
          Leave full screen
        </button>
      )}
      <div ref={holder} style={{ width: settings.width.value ? `${settings.width.value}px` : undefined }} />
    </div>
  );
}
