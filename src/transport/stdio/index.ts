import { guardStdout } from './guard.js';

export { serveStdio } from './serve.js';

// At import, so that what later imports print while they load cannot corrupt the protocol either.
guardStdout();
