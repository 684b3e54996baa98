import { defineConfig } from '@playwright/test';
import { firefoxAt } from './e2e/support/firefox.ts';
import base from './playwright.config.ts';

/** Browser tests that `npm test` leaves out: one needs Firefox, and the others take minutes. */
export default defineConfig({
  ...base,
  grepInvert: undefined,
  projects: [
    { name: 'firefox', testMatch: 'story.spec.ts', use: firefoxAt(process.env.FIREFOX) },
    { name: 'long', grep: /@long/ },
    { name: 'vendors', testMatch: ['vendors.check.ts', 'auto-backend.spec.ts'], grep: /@vendors/ },
  ],
});
