import { source } from 'axe-core';
import type { FrameLocator } from 'playwright-core';

/** What axe-core rates serious or critical in the sidebar as it is now, one line for each element. */
export async function seriousViolations(view: FrameLocator): Promise<string[]> {
  const element = await view.locator('body').elementHandle();
  const frame = await element!.ownerFrame();
  // Playwright's own evaluation is not subject to the page's policy.
  await frame!.evaluate(`if (!window.axe) { ${source} }; undefined`);
  return frame!.evaluate(`axe.run(document, { iframes: false }).then(({ violations }) => violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => id + ' at ' + target + ': ' + failureSummary)))`);
}
