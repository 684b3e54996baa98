import { existsSync, readFileSync } from 'node:fs';
import { installAndBuild, npm, run } from './setup.js';

installAndBuild();
process.env.THINKTWICE_TEST_BUILT = '1';

const { findChromium } = await import('./chromium.js');
const isDebian =
  existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
if (!findChromium()) {
  if (process.getuid?.() === 0 && isDebian) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-qq', '--no-install-recommends', 'chromium', 'fonts-dejavu-core']);
  }
  if (!findChromium()) npm('exec', '--', 'playwright', 'install', 'chromium');
}

npm('exec', '--', 'vitest', 'run', '--project', 'unit', '--maxWorkers', '100%');
npm('exec', '--', 'vitest', 'run', '--project', 'model');
npm('exec', '--', 'playwright', 'test');
