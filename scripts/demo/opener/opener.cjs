// The editor has no flag that opens a view, and Patchbay itself never takes the side bar unasked.
exports.activate = () => require('vscode').commands.executeCommand('patchbay.showServers');
