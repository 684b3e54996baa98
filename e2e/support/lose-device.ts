import type { Page } from '@playwright/test';

/** Destroys the model's GPU device at its next use. */
export async function loseDevice(page: Page) {
  await page
    .workers()
    .findLast((worker) => /\/main-/.test(worker.url()))!
    .evaluate(() => {
      const create = GPUDevice.prototype.createCommandEncoder;
      GPUDevice.prototype.createCommandEncoder = function (...options) {
        this.destroy();
        return create.apply(this, options);
      };
    });
}
