import { defineConfig } from '@playwright/test';
import { firefoxAt } from './e2e/support/firefox.ts';
import base from './playwright.config.ts';

/** Browser tests that `npm test` leaves out: one needs Firefox, and the other takes minutes. */
export default defineConfig({
  ...base,
  grepInvert: undefined,
  projects: [
    { name: 'firefox', testMatch: 'story.spec.ts', use: firefoxAt(process.env.FIREFOX) },
    { name: 'vendors', testMatch: ['vendors.check.ts', 'auto-backend.spec.ts'], grep: /@vendors/ },
  ],
});
