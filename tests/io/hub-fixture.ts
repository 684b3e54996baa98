import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import type { Watch } from '../../src/core/progress.ts';
import { seededRandom } from '../../src/core/random.ts';
import type { Repository } from '../../src/io/repository.ts';
import { type FakeHubOptions, startFakeHub } from '../support/fake-hub.ts';

export const ID = 'lab/tiny';
export const FILE = 'model.safetensors';
const random = seededRandom('weights');
export const WEIGHTS = Buffer.from(Uint8Array.from({ length: 200_000 }, () => random() * 256));
export const retryPolicy = { delaysMs: [1, 1, 1], idleTimeoutMs: 60_000 };

export function scratch() {
  const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export async function tinyHub(options: Partial<FakeHubOptions> = {}) {
  const files: Record<string, string | Uint8Array> = { 'config.json': '{}', [FILE]: WEIGHTS };
  const hub = await startFakeHub({ ...options, repos: { [ID]: files, ...options.repos } });
  onTestFinished(hub.close);
  return { hub, files, env: hub.env(scratch()) };
}

export async function givesWeights(repository: Repository, watch?: Watch) {
  const [source] = await repository.open([FILE], watch);
  return WEIGHTS.equals(await source!.read(0, source!.size));
}

/** A watch that calls `then` once this many bytes have arrived. */
export function atBytes(bytes: number, then: () => void): Watch {
  return { onProgress: ({ done }) => void (done >= bytes && then()) };
}

export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
