import { defineConfig } from '@playwright/test';
import { findChromium } from './scripts/chromium.js';
import { HOST } from './src/server/address.ts';

const PORT = Number(process.env.E2E_PORT ?? 4871);
const baseURL = `http://${HOST}:${PORT}`;

/** Tests the built app, so run `npm run build` first. */
export default defineConfig({
  testDir: 'e2e',
  // CI has no time for these, which run with `npm run check:vendors` and `npm run check:long`.
  grepInvert: /@vendors|@long/,
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  globalSetup: './e2e/support/global-setup.ts',
  // Machines differ tenfold, so a limit only catches hangs: it is ten times a slow test on two cores.
  timeout: 450_000,
  expect: { timeout: 240_000 },
  use: {
    baseURL,
    viewport: { width: 1440, height: 900 },
    // Without a GPU, drawing the page through the software adapter takes more time than the tests.
    launchOptions: {
      executablePath: findChromium(),
      args: ['--enable-unsafe-webgpu', '--disable-gpu-compositing'],
    },
  },
  webServer: { command: `node bin/thinktwice.js serve --port ${PORT}`, url: baseURL, timeout: 120_000 },
});
