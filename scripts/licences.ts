/** The built page carries libraries and typefaces whose licences must go with every copy. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Plugin } from 'vite';

const PACKAGE_FOLDER = /^[^\0]*\/node_modules\/(?:@[^/]+\/)?[^/]+/;

function noticeOf(folder: string): string {
  const read = (file: string): string => readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>;
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((item) => item.isFile() && /^(licen[cs]e|copying|notice)/i.test(item.name))
    .map((item) => read(item.name));
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

export function licenceText(moduleIds: Iterable<string>): string {
  const folders = new Set([...moduleIds].flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
  // A plugin's virtual module may only look like a path.
  const packages = [...folders].filter((folder) => existsSync(path.join(folder, 'package.json')));
  return `${packages
    .sort()
    .map(noticeOf)
    .join(`\n\n${'='.repeat(72)}\n\n`)}\n`;
}

/** Vite's own `build.license` leaves out what only a worker imports, which is most of the engine. */
export function licences(): { inWorker: () => Plugin; inPage: Plugin } {
  const ids: string[] = [];
  return {
    inWorker: () => ({
      name: 'thinktwice-worker-licences',
      buildEnd() {
        ids.push(...this.getModuleIds());
      },
    }),
    inPage: {
      name: 'thinktwice-licences',
      apply: 'build',
      generateBundle() {
        const source = licenceText([...ids, ...this.getModuleIds()]);
        this.emitFile({ type: 'asset', fileName: 'licences.txt', source });
      },
    },
  };
}
