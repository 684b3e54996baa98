import type { Page } from '@playwright/test';
import type { Design } from '../../src/eval/plans.ts';
import { readText } from '../../src/io/source.ts';
import { METHOD_NAMES, methodOf } from '../../src/methods/table.ts';
import { scriptedStudy } from '../../tests/support/scripted-study.ts';
import { downloaded, fileOf } from './files.ts';
import { button, expect, openTab, region } from './page.ts';

export async function scriptedLog(
  name: string,
  design: Design,
  more: Parameters<typeof scriptedStudy>[2] = {},
  given: Parameters<typeof scriptedStudy>[1] = {},
) {
  const { store } = await scriptedStudy(design, given, more);
  return fileOf(name, await readText((await store.open('log'))!));
}

export const openSection = (page: Page, name: string) => page.getByRole('tab', { name, exact: true }).click();

export async function setUp(page: Page) {
  await openTab(page, 'Evaluate');
  await openSection(page, 'Set up');
}

export const openLogs = (page: Page, ...files: ReturnType<typeof fileOf>[]) =>
  page.getByLabel('Open logs').setInputFiles(files);

/** Leaves the picker open. */
export async function chooseFile(page: Page, name: string, content: string | Uint8Array) {
  if (!(await page.getByRole('dialog').isVisible())) await button(page, /^Questions:/).click();
  await page.getByLabel('Drop or choose a file').setInputFiles(fileOf(name, content));
}

export async function pickMethods(page: Page, ...picked: string[]) {
  for (const method of METHOD_NAMES.filter((name) => !methodOf({ method: name }).endsThinking))
    await page
      .getByTitle(methodOf({ method }).description)
      .getByRole('checkbox')
      .setChecked(picked.includes(method));
}

export async function expectFinished(page: Page, runs: number) {
  await expect(region(page, 'Results')).toContainText(`${runs} done, 0 failed, ${runs} planned`);
  await expect(page.getByRole('progressbar')).toBeHidden();
}

export async function exported(page: Page, subject: string, format: string) {
  await button(page, `Export ${subject}`).click();
  return downloaded(page, page.getByRole('menuitem', { name: format, exact: true }));
}

export async function exportedReport(page: Page, item: string) {
  await openSection(page, 'Export');
  return downloaded(page, button(page, item));
}
