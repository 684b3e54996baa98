import { readFileSync } from 'node:fs';
import { deflateSync, inflateSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { seededRandom } from '../../src/core/random.ts';
import { compareRuns, counterpart, setUpDifferences } from '../../src/share/compare.ts';
import { decodeLink, encodeLink, MAX_UNPACKED_BYTES } from '../../src/share/link.ts';
import { DEFAULT_MODELS_RECORDING } from '../../src/share/recording.ts';
import { neededFiles, snapshotOf, unpackScene } from '../../src/share/snapshot.ts';
import { carriedDelta, deltaToText, randomDirection, roundToF16 } from '../../src/steering/vectors.ts';
import { replay } from '../../src/utd/replay.ts';
import { cli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scriptedRun } from '../support/scripted-run.ts';
import { scriptedTrigger } from '../support/scripted-trigger.ts';

const { runs: recorded } = JSON.parse(readFileSync(`public/${DEFAULT_MODELS_RECORDING}`, 'utf8'));
const sceneOf = (run) => ({ ...run, runs: [run], signals: [run.settings.signal] });
const linkOf = (run) => encodeLink({ tab: 'deliberate', snapshot: snapshotOf(sceneOf(run)) });
const received = async (link) => unpackScene((await decodeLink(link))!.snapshot);
const unpacked = (link) =>
  JSON.parse(String(inflateSync(Buffer.from(link.split('.')[2].slice(0, -1), 'base64url'))));
function forged(json) {
  const body = `${deflateSync(`${json}\n`).toString('base64url')}z`;
  return `#v1.${body.length}.${body}`;
}

it('brings back the set-up, every text and the signal in use, and no alternatives', async () => {
  const [run] = recorded;
  const link = await linkOf(run);
  const scene = await received(`https://example.org/a/${link}`);
  expect(scene).toMatchObject({
    model: run.model,
    question: run.question,
    settings: run.settings,
    signals: ['surprisal'],
  });
  const kept = ({ phases, ghost, firedAt, grade }) => [
    [...phases, ghost].map(({ text, end, tokens }) => [
      text,
      end,
      tokens.map((token) => [token.text, token.surprisal + 0]),
    ]),
    firedAt,
    grade,
  ];
  expect(kept(scene.runs[0])).toEqual(kept(run));
  expect(JSON.stringify(unpacked(link))).not.toMatch(/logp|entropy/);
});

it('keeps 300 tokens under 8,000 characters, and under 16,000 with a Δ of 4,096 values', async () => {
  // Real tokens that never repeat, with random signals, pack worse than any real answer.
  const random = seededRandom('sizes');
  const texts = new Set(
    recorded.flatMap(({ phases }) => phases.flatMap(({ tokens }) => tokens.map(({ text }) => text))),
  );
  const tokens = [...texts].slice(0, 300).map((text) => ({ text, surprisal: 4 * random() }));
  expect(tokens).toHaveLength(300);
  const plain = { ...recorded[0], ghost: undefined, phases: [{ kind: 'thought', tokens, end: 'stop' }] };
  expect((await linkOf(plain)).length).toBeLessThan(7900);

  const delta = roundToF16(randomDirection(4096, random));
  const model = { ...plain.model, hiddenSize: 4096 };
  const steering = { source: 'trigger', norm: 1, chargedTokens: 0, delta: deltaToText(delta) };
  const link = await linkOf({ ...plain, model, steering });
  expect(link.length).toBeLessThan(15_900);
  expect(carriedDelta((await received(link)).runs[0].steering, model)).toEqual(delta);
});

it('keeps exact signals where rounding would move the firing point', async () => {
  const reply = () => ({ text: 'abc', surprisals: [0.1, 0.50001, 0.9] });
  const { run } = await scriptedRun({ method: 'utd', window: 1, tau: 0.5, halt: 'end' }, { reply });
  const { runs, settings } = await received(await linkOf(run));
  expect(replay(runs[0].phases[0], settings).firedAt).toBe(1);
});

it('reruns a steered link with the same vector, without its trigger', async () => {
  const delta = Float32Array.of(0.1, -2.3, 0, 1e-6, 300, 0, 0, 1);
  const reply = (_prompt, { steer }) => `${steer?.layer} ${steer?.vector}`;
  const options = { keepDelta: true };
  const lab = { trigger: scriptedTrigger(() => delta, delta) };
  const { run } = await scriptedRun({ method: 'steer', alpha: 1.5 }, { lab, reply, options });
  const scene = await received(await linkOf(run));
  expect(neededFiles(scene).join()).not.toContain('trigger');
  await expect(scriptedRun(scene.settings, { reply })).rejects.toThrow(/No trigger/);
  const again = await scriptedRun(scene.settings, { lab: { carried: scene.runs[0].steering }, reply });
  expect(again.run.phases[0].text).toBe(run.phases[0].text);
  expect(neededFiles(sceneOf(again.run))).toContain('the trigger');
});

it('says so wherever a link was cut, and forgives what mail and chat add', async () => {
  const link = await linkOf(recorded[0]);
  for (const length of [3, 4, 6, 9, 10, 500, link.length - 1])
    await expect(decodeLink(link.slice(0, length))).rejects.toThrow(/cut short/);
  const whole = await decodeLink(link);
  for (const mangled of [
    `${link}).`,
    `${link}?utm=1`,
    link.replace(/.{76}/g, '$&%0A'),
    link.replace(/.{76}/g, '$&\r\n '),
  ])
    expect(await decodeLink(mangled)).toEqual(whole);
  expect(await decodeLink('#main')).toBeUndefined();
  await expect(decodeLink('#v2.whatever')).rejects.toThrow(/version 2.*Update/);
});

it('never reads a changed link as another result', async () => {
  const link = await linkOf(recorded[0]);
  const whole = await decodeLink(link);
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 3, max: link.length - 1 }),
      fc.constantFrom(...'Aa0-_.%'),
      async (at, character) => {
        const result = await decodeLink(link.slice(0, at) + character + link.slice(at + 1)).catch(
          (error) => error,
        );
        if (!(result instanceof UserError)) expect(result).toEqual(whole);
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

it('refuses a bomb and a link that does not add up, and holds nothing that the schema does not name', async () => {
  await expect(decodeLink(forged(' '.repeat(20 * MAX_UNPACKED_BYTES)))).rejects.toThrow(/limit of 1 MB/);
  const link = await linkOf({ ...recorded[0], settings: { ...recorded[0].settings, apiKey: 'sk-secret' } });
  expect(JSON.stringify(unpacked(link))).not.toContain('secret');
  const faults = [
    (snapshot) => delete snapshot.model,
    (snapshot) => snapshot.runs[0].phases[0].tokens.surprisal.pop(),
    (snapshot) => (snapshot.runs[0].phases = []),
    (snapshot) => (snapshot.runs[0].settings.window = 0),
    (snapshot) => snapshot.deltas.push(4),
  ];
  for (const spoil of faults) {
    const content = unpacked(link);
    spoil(content.snapshot);
    await expect(decodeLink(forged(JSON.stringify(content)))).rejects.toThrow(/This link is not valid/);
  }
});

it('finds where a rerun first differs, and what differs in its set-up', async () => {
  const waited = async (second) =>
    (
      await scriptedRun(
        { method: 'wait' },
        { reply: (prompt) => (prompt.endsWith('Wait,') ? second : 'abc') },
      )
    ).run;
  const run = await waited('it is so');
  expect(compareRuns(run, run)).toEqual({ agreeing: 11, largestGap: 0 });
  expect(compareRuns(run, await waited('it is no')).divergence).toEqual({
    phase: 'answer',
    at: 6,
    before: 'it is ',
    theirs: 'so',
    ours: 'no',
  });
  expect(compareRuns(run, await waited('it')).divergence).toMatchObject({ at: 2, ours: '' });
  expect(setUpDifferences(run.model, { ...run.model, backend: 'webgpu' })).toEqual([
    { label: 'Backend', theirs: run.model.backend, ours: 'webgpu' },
  ]);
  const drafts = recorded.filter(({ settings }) => settings.method === 'utd');
  expect(counterpart(drafts, drafts[1])).toBe(drafts[1]);
  expect(counterpart([drafts[0]], drafts[1])).toBeUndefined();
});

it('ask --link gives the whole draft, and names a local model by its hash', async () => {
  const { stdout, stderr } = await cli([
    ...['ask', 'Why?', '--model', fixturePath('tiny-llama'), '--max-tokens', '6', '--json'],
    ...[
      '--method',
      'utd',
      '--window',
      '2',
      '--tau',
      '0',
      '--site',
      'https://me:secret@example.org/tt/?key=1',
    ],
  ]);
  const { link, model, phases } = JSON.parse(stdout);
  expect(link).toMatch(/^https:\/\/example\.org\/tt\/#v1\./);
  expect(stderr).toContain(`needs the model tiny-llama (hash ${model.revision})`);
  const [run] = (await received(link)).runs;
  expect(run.phases.map(({ text }) => text)).toEqual(phases.map(({ text }) => text));
  expect(run.ghost.tokens).toHaveLength(4);
});
