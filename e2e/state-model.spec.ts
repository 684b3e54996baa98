/**
 * Seeded walks through the page, beside a model of what it should hold. After every step the preferences are as the
 * user left them, nothing stored is lost, and a steered answer is the one that the companion gives for what is shown.
 */
import type { Page } from '@playwright/test';
import { seededRandom } from '../src/core/random.ts';
import { methodsDesign } from '../src/eval/plans.ts';
import { scriptedLab } from '../tests/support/scripted-study.ts';
import { scriptedLog } from './support/evaluate.ts';
import { dropFile } from './support/files.ts';
import {
  ask,
  button,
  expect,
  loadModel,
  openTab,
  question,
  region,
  setMaxTokens,
  share,
  test,
  typeValue,
} from './support/page.ts';
import { shownText, steeredText, vectorFile } from './support/steering.ts';

const SEEDS = (process.env.WALK_SEEDS ?? '1').split(',');
const STEPS = 45;
const VALUES = { question: ['Why?', 'How so?', 'Name a fish.'], limit: [3, 5, 6], alpha: [-20, 0, 1, 30] };

/** `vector` is absent while Δ comes from the question's own pair. */
type Settings = { question: string; limit: number; alpha: number; vector?: string };
type Tab = { page: Page; own: Settings; opened?: Settings; past: Pick<Tab, 'own' | 'opened'>[] };

const banner = (page: Page) => region(page, 'What you opened');
const entries = (page: Page) => page.evaluate(() => navigation.currentEntry.index);

async function settingsOn(page: Page): Promise<Settings> {
  const vector = await page.getByLabel('Which vector').locator(':checked').allTextContents();
  return {
    question: await question(page).inputValue(),
    limit: Number(await page.getByLabel('Max tokens').inputValue()),
    alpha: Number(await page.getByLabel('Strength α, typed').inputValue()),
    vector: vector[0],
  };
}

async function expectAsModelled({ page, own, opened }: Tab) {
  const shown = opened ?? own;
  await openTab(page, 'Steer');
  await expect(banner(page)).toHaveCount(opened ? 1 : 0);
  await expect.poll(() => settingsOn(page)).toEqual({ vector: undefined, ...shown });
  await expect(button(page, 'Stop')).toBeHidden();
  const text = await shownText(page, 'Steered');
  if (text === undefined) return;
  // Under its note, an answer may be to an earlier question or token limit, but never of another Δ or α.
  const isOutdated = await page.getByText('Run to replace it.').isVisible();
  const allowed = [];
  for (const asked of isOutdated ? VALUES.question : [shown.question])
    for (const limit of isOutdated ? VALUES.limit : [shown.limit])
      allowed.push(await steeredText(asked, limit, shown.alpha, shown.vector));
  expect(allowed).toContain(text);
}

for (const seed of SEEDS) {
  test(`a walk keeps preferences, stored work and answers apart, seed ${seed} @long`, async ({
    page,
    context,
    hub,
  }) => {
    const random = seededRandom('walk', seed);
    const pick = <Value>(values: Value[]) => values[Math.floor(random() * values.length)];
    const site = page.url();
    const logs = new Set<string>();
    const vectors = new Set<string>();
    let latest: Settings = { question: 'Why?', limit: 3, alpha: 1 };
    let tab: Tab = { page, own: latest, past: [] };
    const tabs = [tab];
    await loadModel(page);
    expect(hub.downloads()).not.toEqual([]);
    await openTab(page, 'Steer');
    await setMaxTokens(page, 3);
    await ask(page, 'Why?');
    const links = [{ address: await share(page), settings: latest }];

    /** A new tab gets each setting as it was last changed in any tab. */
    function setOwn(own: Settings) {
      const changed = Object.keys({ ...own, ...tab.own }).filter((name) => own[name] !== tab.own[name]);
      latest = { ...latest, ...Object.fromEntries(changed.map((name) => [name, own[name]])) };
      tab.own = own;
    }
    const change = (part: Partial<Settings>) =>
      tab.opened ? (tab.opened = { ...tab.opened, ...part }) : setOwn({ ...tab.own, ...part });

    const steps: Record<string, (page: Page) => Promise<unknown>> = {
      async 'type a question'(page) {
        const text = pick(VALUES.question);
        await question(page).fill(text);
        change({ question: text });
      },
      async 'set the limit'(page) {
        const limit = pick(VALUES.limit);
        await setMaxTokens(page, limit);
        change({ limit });
      },
      async 'set α'(page) {
        const alpha = pick(VALUES.alpha);
        await typeValue(page, 'Strength α', alpha);
        change({ alpha });
      },
      async run(page) {
        await region(page, 'Ask').getByRole('button', { name: /run/i }).click();
        await expect(button(page, 'Run')).toBeVisible();
        await expect(page.getByText('Run on this device')).toBeVisible();
        await expect(region(page, 'Steered').locator('.strength')).toBeVisible();
        await expect(button(page, 'Run')).toBeVisible();
        links.push({ address: await share(page), settings: tab.opened ?? tab.own });
      },
      async 'import a vector'(page) {
        const vector = pick(['a', 'b']);
        await dropFile(page.getByRole('main'), vector, vectorFile(vector));
        await expect(page.getByRole('progressbar')).toHaveCount(0);
        vectors.add(vector);
        if ((tab.opened ?? tab.own).vector !== vector) change({ vector, alpha: 1 });
      },
      async 'import a log'(page) {
        const method = pick(['vanilla', 'wait']);
        const log = await scriptedLog('log.jsonl', methodsDesign(scriptedLab().settings, [method]));
        await dropFile(page.getByRole('main'), log.name, log.buffer);
        logs.add(method);
        await expect(region(page, 'Results')).toContainText(method);
        await expect(page.getByRole('list', { name: 'Logs' }).getByRole('listitem')).toHaveCount(logs.size);
      },
      async 'open a link'(page) {
        const { address, settings } = pick(links);
        await page.goto(`${address}&${random()}`);
        tab.opened = settings;
      },
      async 'return to my work'(page) {
        if (tab.opened) await button(page, 'Back to my work').click();
        tab.opened = undefined;
      },
      async 'go back'(page) {
        const at = await entries(page);
        const before = tab.past[at - 1];
        if (!before) return;
        await page.goBack();
        setOwn(before.own);
        tab.opened = before.opened;
      },
      reload: (page) => page.reload(),
      async 'change tabs'() {
        if (tabs.length < 2) {
          tabs.push({ page: await context.newPage(), own: latest, past: [] });
          await tabs[1].page.goto(site);
        }
        tab = tabs.find((other) => other !== tab);
        await tab.page.bringToFront();
      },
    };

    for (let count = 0; count < STEPS; count++) {
      const name = pick([...Object.keys(steps), 'run']);
      await test.step(`${count + 1}: ${name}`, async () => {
        await steps[name](tab.page);
        await expectAsModelled(tab);
        // The page writes its history once a control has rested.
        await tab.page.waitForTimeout(350);
        const at = await entries(tab.page);
        tab.past.length = at;
        tab.past[at] = { own: tab.own, opened: tab.opened };
      });
    }

    await steps['return to my work'](tab.page);
    await tab.page.reload();
    await expectAsModelled(tab);
    await tab.page.getByRole('radio', { name: 'Control vector' }).check();
    await expect(tab.page.getByLabel('Which vector').getByRole('option', { name: /^[ab]$/ })).toHaveCount(
      vectors.size,
    );
    await openTab(tab.page, 'Evaluate');
    await expect(tab.page.getByRole('list', { name: 'Logs' }).getByRole('listitem')).toHaveCount(logs.size);
  });
}
