import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { defaultGrid, MEASURED_ALPHAS } from '../../src/steering/grid.ts';
import { DEFAULT_MODEL, parseCatalog } from '../../src/models/catalog.ts';

test("a model that was not measured gets the paper's grid, at its own depth", () => {
  const alphas = [0.5, 1, 2, 3, 5];
  expect(defaultGrid({ name: 'other', layers: 32 })).toEqual({ layers: [12, 16, 20], alphas });
  expect(defaultGrid({ name: 'other', layers: 2 })).toEqual({ layers: [0, 1], alphas });
});

test("the default model's grid ends close to chance", () => {
  expect(defaultGrid({ name: DEFAULT_MODEL, layers: 32 }).alphas).toEqual([0.25, 0.5, 1, 2, 3]);
});

test("each of the catalog's tested models has measured strengths", () => {
  const { models } = parseCatalog(readFileSync('public/models/catalog.json', 'utf8'));
  const tested = models.filter((model) => model.tested).map((model) => model.id);
  expect([...MEASURED_ALPHAS.keys()]).toEqual(tested);
});

test('a control vector’s grid keeps to the layers that it has', () => {
  const having = (...layers) => ({ directions: new Map(layers.map((layer) => [layer, new Float32Array()])) });
  expect(defaultGrid({ name: 'other', layers: 32 }, having(7)).layers).toEqual([7]);
  expect(defaultGrid({ name: 'other', layers: 32 }, having(1, 13, 16, 30)).layers).toEqual([13, 16]);
});
