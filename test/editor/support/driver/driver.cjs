// A test-only extension. It runs the functions that a test sends it inside the extension host.
const { connect } = require('node:net');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { createInterface } = require('node:readline');
const vscode = require('vscode');
const { registerScriptedModel } = require('./scriptedModel.cjs');

/** tsx wraps named functions in calls of `__name`, which the sent source therefore expects. */
function compile(source) {
  return new Function('__name', `return (${source});`)((named) => named);
}

/** For the benchmark. From here on, since a sent function runs only once Patchbay is active. */
const delaysSinceOpening = monitorEventLoopDelay({ resolution: 1 });
if (vscode.workspace.getConfiguration('driver').get('monitorsDelays')) delaysSinceOpening.enable();

exports.activate = (context) => {
  const host = {
    vscode,
    require,
    state: { delaysSinceOpening },
    model: registerScriptedModel(context),
    get patchbay() {
      return vscode.extensions.getExtension('patchbay.patchbay').exports;
    },
  };
  const socket = connect(process.env.PATCHBAY_DRIVER_SOCKET);
  const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
  createInterface({ input: socket }).on('line', async (line) => {
    const { id, source, args } = JSON.parse(line);
    try {
      send({ id, value: await compile(source)(host, ...args.map((arg) => arg.value)) });
    } catch (error) {
      send({ id, error: { name: error?.name, message: error?.message ?? String(error), stack: error?.stack } });
    }
  });
};
