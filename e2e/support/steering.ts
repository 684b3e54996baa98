/** Files that steer the tiny model, and what it answers with them, as the companion computes it. */
import type { Page } from '@playwright/test';
import { seededRandom } from '../../src/core/random.ts';
import { bytesSource } from '../../src/io/source.ts';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { readControlVector, writeControlVector } from '../../src/steering/control-vector-file.ts';
import { randomDirection } from '../../src/steering/vectors.ts';
import { fixtureRepository } from '../../tests/support/fixtures.ts';
import { engineOf } from '../../tests/support/tiny-engine.ts';
import { region } from './page.ts';

export const vectorFile = (seed: string, layers = [1, 2, 3]) =>
  writeControlVector(
    new Map(layers.map((layer) => [layer, randomDirection(64, seededRandom(seed, layer))])),
    'llama',
  );

let engine: ReturnType<typeof engineOf> | undefined;

/** `vector` is a seed of `vectorFile`, whose GGUF the page applies whole. */
export async function steeredText(question: string, maxTokens: number, alpha: number, vector?: string) {
  engine ??= engineOf(await fixtureRepository('tiny-llama'), { weights: 'q8', backend: 'wasm' });
  const lab = {
    engine: await engine,
    vector: vector ? await readControlVector(bytesSource(vector, vectorFile(vector))) : undefined,
  };
  const settings = resolveSettings(
    { method: 'steer', maxTokens, alpha, layers: vector ? [1, 2, 3] : undefined },
    lab.engine.info,
    lab,
  );
  const run = await runMethod(lab, { id: '', kind: 'free', question, choices: [], answer: null }, settings);
  return run.phases[0].text;
}

/** Undefined where the card has no text. */
export const shownText = async (page: Page, card: string) =>
  (await region(page, card).locator('.prose').allTextContents())[0];
