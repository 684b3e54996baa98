/** How Playwright drives an ordinary Firefox, where its default needs a build of its own. */
import { createRequire } from 'node:module';
import type { PlaywrightWorkerOptions } from '@playwright/test';

/**
 * Playwright sets a colour scheme for every context, with a command that Firefox 157 does not know. No test depends
 * on the scheme, so a question that every Firefox answers goes in its place.
 */
function leaveColourSchemeAlone(): void {
  const { prototype } = createRequire(import.meta.url)('playwright-core/lib/utilsBundle').ws;
  const { send } = prototype;
  prototype.send = function (text: string) {
    return send.call(
      this,
      text.replace('"method":"emulation.setMediaFeaturesOverride"', '"method":"session.status"'),
    );
  };
}

export function firefoxAt(executablePath?: string): Partial<PlaywrightWorkerOptions> {
  if (executablePath) leaveColourSchemeAlone();
  // Without names it reaches only the test's server, and none of Mozilla's.
  const firefoxUserPrefs = { 'network.dns.disabled': true };
  return {
    browserName: 'firefox',
    channel: 'moz-firefox',
    launchOptions: { executablePath, firefoxUserPrefs },
  };
}
