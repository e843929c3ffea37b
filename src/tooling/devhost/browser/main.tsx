import { type JSX, render } from 'preact';
import { connect, status } from './connection.js';
import { Log } from './log.js';
import { Stage } from './result.js';
import { Sidebar } from './sidebar.js';
import './style.css';
import { Toolbar } from './toolbar.js';

const SMALLEST_PANE = 90;

/** Dragging it, or the arrow keys, share the window between the result and the log. */
function Divider(): JSX.Element {
  const moveTo = (y: number): void =>
    document.body.style.setProperty('--log', `${Math.max(SMALLEST_PANE, innerHeight - Math.max(SMALLEST_PANE, y))}px`);
  return (
    <button
      type="button"
      class="divider"
      aria-label="Resize the log"
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) =>
        currentTarget.hasPointerCapture(pointerId) && moveTo(clientY)
      }
      onKeyDown={({ currentTarget, key }) =>
        /^Arrow(?:Up|Down)$/.test(key) && moveTo(currentTarget.offsetTop + (key === 'ArrowUp' ? -40 : 40))
      }
    />
  );
}

function Page(): JSX.Element {
  return (
    <>
      <Toolbar />
      {status.value.state !== 'saved' && (
        <>
          <div class="panes">
            <Sidebar />
            <Stage />
          </div>
          <Divider />
        </>
      )}
      <Log />
    </>
  );
}

connect();
render(<Page />, document.body);
