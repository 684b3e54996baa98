/** Files on their way into the page and out of it. */
import { readFileSync } from 'node:fs';
import type { Locator, Page } from '@playwright/test';

export const fileOf = (name: string, content: string | Uint8Array) => ({
  name,
  mimeType: typeof content === 'string' ? 'text/plain' : 'application/octet-stream',
  buffer: Buffer.from(content),
});

export async function dropFile(target: Locator, name: string, content: string | Uint8Array) {
  const dataTransfer = await target.page().evaluateHandle(
    ({ name, bytes }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    { name, bytes: [...Buffer.from(content)] },
  );
  await target.dispatchEvent('drop', { dataTransfer });
}

export async function downloaded(page: Page, trigger: Locator) {
  const [download] = await Promise.all([page.waitForEvent('download'), trigger.click()]);
  return readFileSync(await download.path());
}
