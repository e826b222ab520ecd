// A test-only extension. It runs the functions that a test sends it inside the extension host.
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');
const { registerScriptedModel } = require('./scriptedModel.cjs');

/** tsx wraps named functions in calls of `__name`, which the sent source therefore expects. */
function compile(source) {
  return new Function('__name', `return (${source});`)((named) => named);
}

exports.activate = (context) => {
  const host = {
    vscode,
    require,
    state: {},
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
