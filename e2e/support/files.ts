/** Files on their way into the page and out of it. */
import { readFileSync } from 'node:fs';
import type { Locator, Page } from '@playwright/test';

export const fileOf = (name: string, content: string | Uint8Array) => ({
  name,
  mimeType: typeof content === 'string' ? 'text/plain' : 'application/octet-stream',
  buffer: Buffer.from(content),
});

export async function dropFiles(target: Locator, files: ReturnType<typeof fileOf>[]) {
  const dataTransfer = await target.page().evaluateHandle(
    (given) => {
      const transfer = new DataTransfer();
      for (const { name, bytes } of given) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    files.map(({ name, buffer }) => ({ name, bytes: [...buffer] })),
  );
  await target.dispatchEvent('drop', { dataTransfer });
}

export const dropFile = (target: Locator, name: string, content: string | Uint8Array) =>
  dropFiles(target, [fileOf(name, content)]);

export async function downloaded(page: Page, trigger: Locator) {
  const [download] = await Promise.all([page.waitForEvent('download'), trigger.click()]);
  return readFileSync(await download.path());
}
