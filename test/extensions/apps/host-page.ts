// A host made of the official AppBridge. The test relays its calls to a real server.
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

/** What the specification has hosts enforce when an app declares nothing. */
const DEFAULT_POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src 'self' data:; connect-src 'none'";

window.heard = [];

window.showApp = async ({ html, input, result, sandbox, blob, capabilities, context }) => {
  const frame = Object.assign(document.createElement('iframe'), { sandbox, style: 'width:100%;border:0' });
  document.body.append(frame);
  const bridge = new AppBridge(null, { name: 'host', version: '1' }, capabilities, { hostContext: context });
  const note = (kind) => async (params) => {
    window.heard.push({ kind, ...params });
    return kind === 'mode' ? params : {};
  };
  bridge.oncalltool = (params) => window.callTool(params);
  bridge.onopenlink = note('link');
  bridge.onmessage = note('message');
  bridge.ondownloadfile = note('download');
  bridge.onupdatemodelcontext = note('context');
  bridge.onrequestdisplaymode = note('mode');
  bridge.onsizechange = (size) => {
    note('size')(size);
    frame.style.height = `${size.height}px`;
  };
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: input });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  Object.assign(window, { bridge, result });
  const guarded = html.replace(
    '<head>',
    `<head><meta http-equiv="Content-Security-Policy" content="${DEFAULT_POLICY}">`,
  );
  if (blob) frame.src = URL.createObjectURL(new Blob([guarded], { type: 'text/html' }));
  else frame.srcdoc = guarded;
};
