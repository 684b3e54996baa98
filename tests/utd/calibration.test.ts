import { readFileSync } from 'node:fs';
import { cross } from 'd3-array';
import { expect, it } from 'vitest';
import { THINKING_MODES } from '../../src/core/chat.ts';
import { OPTION_MODES } from '../../src/core/settings.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { runMethod } from '../../src/methods/run.ts';
import { defaultSettings, resolveSettings } from '../../src/methods/settings.ts';
import { DEFAULT_MODEL, parseCatalog } from '../../src/models/catalog.ts';
import { calibrate, findTau } from '../../src/utd/calibration.ts';
import { calibrationKey, calibrationStore, SHIPPED_CALIBRATIONS } from '../../src/utd/calibration-store.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';
import { FREE } from '../support/scripted-run.ts';

const catalog = parseCatalog(readFileSync('public/models/catalog.json', 'utf8')).models;
const shipped = readFileSync(new URL(`../../public/${SHIPPED_CALIBRATIONS}`, import.meta.url), 'utf8');
const questions = [...'0123456789'].map((question) => ({ ...FREE, question }));
const dataset = { name: 'digits', questions };

function setUp(info = {}, store = memoryStore()) {
  const reply = (prompt) => ({ text: 'abcd', surprisals: [0, Number(/\d/.exec(prompt)), 0, 0] });
  const engine = scriptedEngine({ reply, info });
  const settings = (given) => resolveSettings({ method: 'utd', window: 2, ...given }, engine.info);
  return { lab: { engine, calibrations: calibrationStore(store, async () => shipped) }, settings, store };
}

it('makes live runs fire at the calibrated rate, for any window and signal', async () => {
  const { lab, settings } = setUp();
  await expect(runMethod(lab, FREE, settings())).rejects.toThrow(/needs a τ/);
  expect(await calibrate(lab, settings(), { dataset, rate: 0.3 })).toMatchObject({
    tau: 3.25,
    fired: 3,
    total: 10,
  });
  for (const given of [{}, { window: 1 }, { window: 9 }, { signal: 'entropy' }]) {
    const calibrated = settings({ ...given, tau: (await findTau(lab, settings(given))).tau });
    const runs = await Promise.all(questions.map((question) => runMethod(lab, question, calibrated)));
    expect(runs.filter((run) => run.firedAt !== null).map((run) => run.question.question)).toEqual([
      '7',
      '8',
      '9',
    ]);
  }
});

it('belongs to its model, adapter, precision and draft prompt, and to nothing else', async () => {
  const { lab, settings, store } = setUp();
  await calibrate(lab, settings(), { dataset });
  const finds = async (info, given) => (await findTau(setUp(info, store).lab, settings(given))) !== undefined;
  for (const info of [{ revision: 'other' }, { adapter: 'a' }, { weights: 'q4' }])
    expect(await finds(info)).toBe(false);
  const others = [
    { system: 'S' },
    { options: 'hidden' },
    { protocol: 'trained' },
    { temperature: 1 },
    { prompts: { open: '{question}' } },
  ];
  for (const given of others) expect(await finds({}, given)).toBe(false);
  expect(await finds({ backend: 'wasm' }, { prompts: { critique: 'No.' }, alpha: 3 })).toBe(true);
});

it('does not let drafts that were cut short stand for longer ones', async () => {
  const { lab, settings } = setUp();
  await calibrate(lab, settings({ maxTokens: 3 }), { dataset });
  expect(await findTau(lab, settings({ maxTokens: 2 }))).toBeDefined();
  expect(await findTau(lab, settings())).toBeUndefined();
});

it('counts questions beyond the context, and saves nothing when stopped', async () => {
  const { lab, settings, store } = setUp({ contextLength: 50 });
  const stop = new AbortController();
  const stopped = calibrate(lab, settings(), {
    dataset,
    signal: stop.signal,
    onProgress: () => stop.abort(),
  });
  await expect(stopped).rejects.toMatchObject({ name: 'AbortError' });
  expect(await store.list('calibrations')).toEqual([]);

  const withLong = { name: 'd', questions: [...questions, { ...FREE, question: 'x'.repeat(60) }] };
  expect(await calibrate(lab, settings(), { dataset: withLong })).toMatchObject({
    total: 10,
    calibration: { failed: 1 },
  });
});

it('names a damaged file, which calibrating again replaces', async () => {
  const { lab, settings, store } = setUp();
  await calibrate(lab, settings(), { dataset });
  await store.write((await store.list('calibrations'))[0].path, new TextEncoder().encode('{"version":'));
  await expect(findTau(lab, settings())).rejects.toThrow(/not valid JSON.*Calibrate again/);
  await calibrate(lab, settings(), { dataset });
  expect(await findTau(lab, settings())).toBeDefined();
});

it("ships calibrations for today's prompts, the default model's among them", async () => {
  const { calibrations } = JSON.parse(shipped);
  const settings = (options, protocol) => setUp().settings({ options, window: 10, protocol });
  for (const { key, model } of calibrations) {
    const protocol = key.adapter ? 'trained' : 'prompted';
    const { defaults } = catalog.find(({ id }) => id === model);
    const keys = cross(OPTION_MODES, THINKING_MODES, [defaults, {}], (options, thinking, sampling) =>
      calibrationKey(key, { ...settings(options, protocol), ...sampling, thinking }),
    );
    expect(keys).toContainEqual(key);
  }
  const { revision } = calibrations.find(({ model }) => model === DEFAULT_MODEL).key;
  const { fired, total } = await findTau(
    setUp({ revision, weights: 'q8' }).lab,
    settings('listed', 'prompted'),
  );
  expect(fired / total).toBeCloseTo(0.4, 1);
});

it('ships a calibration for each tested model as it runs by default, with thinking on and off', () => {
  const { calibrations } = JSON.parse(shipped);
  const tested = catalog.filter((model) => model.tested);
  expect(tested).toHaveLength(4);
  for (const { id, parameters, defaults, thinks } of tested) {
    const keys = calibrations.filter(({ model, key }) => model === id && !key.adapter).map(({ key }) => key);
    for (const thinking of thinks ? THINKING_MODES : [undefined])
      expect(keys).toContainEqual(
        calibrationKey(keys[0], defaultSettings({ layers: 1, parameters, defaults, thinking })),
      );
  }
});
