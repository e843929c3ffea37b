// What every server loads. The build has each file import this, so that it all lands in one chunk and not in sixteen.
import './base/lines.js';
import './index.js';
import './server/dispatch/dispatch.js';
import './server/runtime/service.js';
import './transport/process.js';
import './transport/serving.js';
import './transport/wirelog/record.js';
