/**
 * Runs when thinktwice is installed as a package. On Linux x64, the install script of onnxruntime-node then
 * fetches CUDA libraries from outside npm, and where that fails npm removes the whole package, its CPU build
 * included. So this keeps a second set of links to the files, which src/gpu/runtimes/node.ts falls back on.
 */
import { copyFileSync, existsSync, linkSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '..');
const spare = path.join(root, 'dist', 'native');

/** @returns {void} */
function keep() {
  const source = path.dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
  const needed = /^(package\.json$|dist\/.*\.js$|bin\/[^/]+\/linux\/x64\/)/;
  rmSync(spare, { recursive: true, force: true });
  for (const file of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
    if (!needed.test(file)) continue;
    const [from, to] = [path.join(source, file), path.join(spare, file)];
    mkdirSync(path.dirname(to), { recursive: true });
    try {
      linkSync(from, to);
    } catch {
      copyFileSync(from, to);
    }
  }
}

const isCheckout = existsSync(path.join(root, 'src'));
if (process.platform === 'linux' && process.arch === 'x64' && !isCheckout) {
  try {
    keep();
  } catch (error) {
    // The package is optional, and the wasm backend works without it.
    console.error(`No spare of onnxruntime-node was kept: ${error}`);
  }
}
