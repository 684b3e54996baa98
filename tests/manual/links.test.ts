import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

const filesIn = (...folders: string[]) =>
  folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => path.join(folder, name)),
  );
const pages = ['README.md', 'bench/README.md', ...filesIn('docs', 'public', 'scripts')].filter((file) =>
  file.endsWith('.md'),
);
const prose = (page: string) => readFileSync(page, 'utf8').replace(/^```[^]*?^```/gm, '');

/** As GitHub makes them from headings. */
const anchors = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} -]/gu, '')
      .replaceAll(' ', '-'),
  );

test('every link of the manual leads to a file, and to a heading in it', () => {
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchors(target).includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test('every page that the code names exists', () => {
  const sources = filesIn('src', 'recipes', 'trainer').filter((file) => /\.(tsx?|sh|py)$/.test(file));
  const named = sources.flatMap((file) => readFileSync(file, 'utf8').match(/docs\/[\w/-]+\.md/g) ?? []);
  expect(named).toContain('docs/formats.md');
  expect(named.filter((page) => !existsSync(page))).toEqual([]);
});
