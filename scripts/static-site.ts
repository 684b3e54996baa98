/** What the built app needs on a static host: its content policy, a service worker, and a list of its files. */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, type Plugin } from 'vite';
import { LISTING_FILE, SERVICE_WORKER_FILE, type SiteListing } from '../src/share/site.ts';
import { CONTENT_POLICY, ISOLATION_HEADERS } from '../src/server/headers.ts';

/** A build of its own, since a service worker is one classic script with a name that never changes. */
async function buildServiceWorker(root: string, outDir: string): Promise<void> {
  await build({
    root,
    configFile: false,
    publicDir: false,
    logLevel: 'warn',
    define: {
      ISOLATION_HEADERS: JSON.stringify(ISOLATION_HEADERS),
      CONTENT_POLICY: JSON.stringify(CONTENT_POLICY),
    },
    build: {
      outDir,
      emptyOutDir: false,
      rolldownOptions: {
        input: path.join(root, 'src/worker/service-worker.ts'),
        output: { format: 'iife', entryFileNames: SERVICE_WORKER_FILE },
      },
    },
  });
}

function listSite(folder: string, entry: string): SiteListing {
  const hash = createHash('sha256');
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((item) => item.isFile())
    .map((item) => path.relative(folder, path.join(item.parentPath, item.name)).replaceAll(path.sep, '/'))
    .filter((file) => file !== LISTING_FILE && file !== SERVICE_WORKER_FILE)
    .sort()
    .map((file) => {
      const content = readFileSync(path.join(folder, file));
      hash.update(file).update(content);
      return { path: file, size: content.length };
    });
  return { build: hash.digest('hex').slice(0, 16), entry, files };
}

export function staticSite(): Plugin {
  return {
    name: 'thinktwice-static-site',
    apply: 'build',
    transformIndexHtml: () => [
      { tag: 'meta', attrs: { 'http-equiv': 'Content-Security-Policy', content: CONTENT_POLICY } },
    ],
    async writeBundle({ dir }, bundle) {
      const entry = Object.values(bundle).find((file) => file.type === 'chunk' && file.isEntry);
      await buildServiceWorker(this.environment.config.root, dir!);
      writeFileSync(path.join(dir!, LISTING_FILE), JSON.stringify(listSite(dir!, entry!.fileName)));
    },
  };
}
