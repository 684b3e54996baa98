import { expect, it } from 'vitest';
import { rootKey } from '../../src/branching/tree.ts';
import { fingerprint } from '../../src/core/hash.ts';
import { parseLayers } from '../../src/core/layers.ts';
import { follows, recipeOf } from '../../src/methods/identity.ts';
import { decodeLink, encodeLink } from '../../src/share/link.ts';
import { snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { deltaKey } from '../../src/steering/effect.ts';
import { cosine, norm } from '../../src/steering/vectors.ts';
import { scriptedRun } from '../support/scripted-run.ts';

const axis = (at: number, length: number) => new Float32Array(8).fill(length, at, at + 1);
const vector = {
  name: 'v',
  hash: 'h',
  notes: [],
  directions: new Map([
    [1, axis(1, 3)],
    [2, axis(2, 1)],
    [3, axis(3, 4)],
  ]),
};

async function steered(settings, { lab = { vector } as object, ...script } = {}) {
  const options = { keepDelta: true };
  const { run, calls } = await scriptedRun({ method: 'steer', ...settings }, { lab, options, ...script });
  return { run, used: calls('generate').at(-1).context.steer };
}

it('reads ranges and lists, and refuses what is neither', () => {
  expect(['10-12', '12, 10', '3–4,1,3', 'All'].map(parseLayers)).toEqual([
    [10, 11, 12],
    [10, 12],
    [1, 3, 4],
    'all',
  ]);
  for (const text of ['', '14-10', '-1', '1.5', '1,', '0-99999999999'])
    expect(() => parseLayers(text)).toThrow('names no layers');
});

it('adds to each layer its own direction, and reports their joint length', async () => {
  const { run, used } = await steered({ layers: [3, 1], alpha: 2 });
  expect(used).toEqual([
    { layer: 1, from: 0, vector: axis(1, 6) },
    { layer: 3, from: 0, vector: axis(3, 8) },
  ]);
  expect(run.steering.norm).toBe(10);
  await expect(steered({ layers: [0, 1] })).rejects.toThrow('no direction for layer 0');
  await expect(steered({ layers: [1, 4] })).rejects.toThrow('Layer 4 is out of range');
});

it('takes a pair’s Δ at each layer, and charges the pair once', async () => {
  const script = { lab: {}, reply: (prompt) => (prompt.includes('review') ? 'c' : 'a') };
  const { run, used } = await steered({ layers: [0, 2] }, script);
  expect(used.map((each) => each.vector[0])).toEqual([2, 6]);
  expect(run.steering.chargedTokens).toBe(2);
});

it('gives the random control another direction at each layer, as long as Δ is there', async () => {
  const { used } = await steered({ layers: [1, 3], source: 'random' });
  expect(used.map((each) => norm(each.vector))).toEqual([expect.closeTo(3, 2), expect.closeTo(4, 2)]);
  expect(Math.abs(cosine(used[0].vector, used[1].vector))).toBeLessThan(0.9);
});

it('tells runs apart by their layers, and keeps the released keys of a run without them', async () => {
  const [one, listed, two, other] = await Promise.all(
    [{ layer: 1 }, { layers: [1] }, { layers: [1, 2] }, { layers: [1, 3] }].map(
      async (each) => (await steered(each)).run,
    ),
  );
  expect(listed.settings).toStrictEqual(one.settings);
  expect([one, two, other].map((run) => follows(run, recipeOf(two)))).toEqual([false, true, false]);
  expect(rootKey({ run: one, index: 0 })).toBe(
    fingerprint({ reply: 'Yes.', steering: ['vector', 'mean', 1, 1, 'all'], file: 'h' }),
  );
  expect(deltaKey(one.settings, vector)).toBe(fingerprint(['vector', 'mean', 'all', 'h']));
  expect(deltaKey(two.settings, vector)).not.toBe(deltaKey(other.settings, vector));
});

it('carries every layer’s Δ in a link, beside a run at one layer, and steers with it again', async () => {
  const [one, two] = [await steered({ layer: 2 }), await steered({ layers: [1, 3] })];
  const snapshot = snapshotOf({ ...two.run, runs: [one.run, two.run], signals: ['surprisal'] });
  const { runs } = unpackScene((await decodeLink(await encodeLink({ tab: 'steer', snapshot }))).snapshot);
  for (const [at, sent] of [one, two].entries()) {
    expect(runs[at].settings).toEqual(sent.run.settings);
    expect((await steered(runs[at].settings, { lab: { carried: runs[at].steering } })).used).toEqual(
      sent.used,
    );
  }
  const cut = { ...snapshot, deltas: snapshot.deltas.slice(0, 2) };
  await expect(encodeLink({ tab: 'steer', snapshot: cut })).rejects.toThrow('a Δ is missing');
});
