/** Runs the page's main story in $FIREFOX, an installed Firefox, or else conda-forge's. Arguments go to Playwright. */
import { existsSync } from 'node:fs';
import path from 'node:path';
import { npm, run } from './setup.js';

const FROM_CONDA = path.resolve('.cache/firefox');
const INSTALLED = [
  '/Applications/Firefox.app/Contents/MacOS/firefox',
  'C:\\Program Files\\Mozilla Firefox\\firefox.exe',
];

function findFirefox(): string {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const onPath = ['firefox', 'firefox-esr'].flatMap((name) =>
    folders.map((folder) => path.join(folder, name)),
  );
  const own = path.join(FROM_CONDA, 'bin', 'firefox');
  const found = [...onPath, ...INSTALLED, own].find(existsSync);
  if (!found) run('micromamba', ['create', '-qy', '-p', FROM_CONDA, '-c', 'conda-forge', 'firefox']);
  return found ?? own;
}

process.env.FIREFOX ??= findFirefox();
npm('run', 'build');
const config = ['--config', 'playwright.checks.config.ts', '--project', 'firefox'];
npm('exec', '--', 'playwright', 'test', ...config, ...process.argv.slice(2));
