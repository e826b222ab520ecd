const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

/** Mocha's spec reporter, which also writes each test's file and outcome to the file named by the option `output`. */
module.exports = class CountingReporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const tests = [];
    for (const [event, outcome] of Object.entries({ pass: 'passed', fail: 'failed', pending: 'skipped' })) {
      runner.on(event, (test) => tests.push({ file: test.file ?? test.parent?.file, outcome }));
    }
    runner.once('end', () => writeFileSync(options.reporterOption.output, JSON.stringify(tests)));
  }
};
