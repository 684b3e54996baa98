import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { type BrowserContext, chromium } from '@playwright/test';
import { UserError } from '../src/core/errors.ts';
import { findChromium } from './chromium.js';

const SOFTWARE_GPU = ['--enable-unsafe-webgpu', '--disable-gpu-watchdog'];

/** Chromium with a temporary profile, since a private one has too little storage for a model. */
export async function temporaryBrowser(
  softwareGpu: boolean,
): Promise<{ context: BrowserContext; close(): Promise<void> }> {
  const executablePath = findChromium();
  if (!executablePath)
    throw new UserError('backend-unavailable', 'No Chromium was found. Set CHROMIUM to one.');
  const profile = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  const context = await chromium.launchPersistentContext(profile, {
    executablePath,
    args: softwareGpu ? SOFTWARE_GPU : [],
  });
  return {
    context,
    async close() {
      await context.close();
      rmSync(profile, { recursive: true });
    },
  };
}
