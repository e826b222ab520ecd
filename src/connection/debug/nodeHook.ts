/**
 * Runs before every Node program of a debugged launch, and makes the right ones wait for the debugger: a script of the
 * user's at once, an installed program only when it loads such a script or reads stdin, and a package manager never.
 * So `tsx` or `tsc` pass, while `ts-node` and a server in `node_modules` do not.
 */
export const NODE_HOOK = String.raw`'use strict';
const fs = require('node:fs');
const { join } = require('node:path');
const mailbox = process.env.PATCHBAY_DEBUG_MAILBOX;
const PACKAGE_MANAGER = /[\\/](np[mx](-cli)?|pnp[mx]|yarn(pkg|-[\d.]+)?|corepack)(\.[cm]?js)?$/;
const INSTALLED = /[\\/](node_modules|\.yarn)[\\/]|[\\/]\.pnp\.c?js$/;
let hasWaited = false;

function waitForDebugger() {
  if (hasWaited) return;
  hasWaited = true;
  const note = join(mailbox, String(process.pid));
  const post = (message) => {
    fs.writeFileSync(note, JSON.stringify(message));
    fs.renameSync(note, note + '.json');
  };
  try {
    if (!fs.existsSync(mailbox)) return;
    const inspector = require('node:inspector');
    if (!inspector.url()) inspector.open(0, '127.0.0.1');
    const { port, pathname } = new URL(inspector.url());
    post({ port: Number(port), path: pathname });
    inspector.waitForDebugger();
  } catch (error) {
    try {
      post({ error: error.message });
    } catch {}
  }
}

function mainScript() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return process.argv[1] || '';
  }
}

function waitOnceItServes() {
  const { prototype } = require('node:module');
  const { _compile } = prototype;
  prototype._compile = function (source, file, ...rest) {
    if (!INSTALLED.test(file)) waitForDebugger();
    return _compile.call(this, source, file, ...rest);
  };
  const { get, ...descriptor } = Object.getOwnPropertyDescriptor(process, 'stdin');
  let stdin;
  const onListener = (event) => (event === 'data' || event === 'readable') && waitForDebugger();
  const watched = () => stdin || (stdin = get.call(process).on('newListener', onListener));
  Object.defineProperty(process, 'stdin', { ...descriptor, get: watched });
}

if (mailbox && require('node:worker_threads').isMainThread && fs.existsSync(mailbox)) {
  const script = mainScript();
  if (PACKAGE_MANAGER.test(script));
  else if (INSTALLED.test(script)) waitOnceItServes();
  else waitForDebugger();
}
`;
