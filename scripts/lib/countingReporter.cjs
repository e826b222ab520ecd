const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

/** Mocha's spec reporter, which also writes its counts and failures to the file named by the option `output`. */
module.exports = class CountingReporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => {
      const { passes: passed, failures: failed, pending: skipped } = runner.stats;
      const failures = this.failures.map((test) => `${test.fullTitle()}\n${test.err?.stack?.slice(0, 1000)}`);
      writeFileSync(options.reporterOption.output, JSON.stringify({ passed, failed, skipped, failures }));
    });
  }
};
