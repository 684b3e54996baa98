import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'vite';
import { expect, onTestFinished, test } from 'vitest';
import { licences } from '../../scripts/licences.ts';

test('a built site carries the licences of its typefaces, and of what only its worker imports', async () => {
  const root = mkdtempSync(path.join(tmpdir(), 'thinktwice-licences-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  symlinkSync(path.resolve('node_modules'), path.join(root, 'node_modules'), 'junction');
  const files = {
    'index.html': '<script type="module" src="./main.js"></script>',
    'main.js': `import '@fontsource-variable/inter/wght.css'; new Worker(new URL('./worker.js', import.meta.url));`,
    'worker.js': `import { expose } from 'comlink'; expose({});`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(root, name), text);
  const { inPage, inWorker } = licences();
  const worker = { plugins: () => [inWorker()] };
  await build({ root, configFile: false, logLevel: 'silent', plugins: [inPage], worker });
  const text = readFileSync(path.join(root, 'dist/licences.txt'), 'utf8');
  expect(text).toMatch(
    /inter \S+ \(OFL-1\.1\)[^]*SIL OPEN FONT LICENSE[^]*comlink \S+ \(Apache-2\.0\)\s+Apache License/,
  );
});
