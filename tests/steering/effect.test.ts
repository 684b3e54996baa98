import { expect, test } from 'vitest';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { Session } from '../../src/prompting/session.ts';
import { deltaFor } from '../../src/steering/delta.ts';
import { answersToWeigh, crossings } from '../../src/steering/effect.ts';
import { answerProbabilities, nextTokens, tokenShifts } from '../../src/steering/measure-effect.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { engineOf } from '../support/tiny-engine.ts';

const engine = await engineOf(await fixtureRepository('tiny-llama'), { backend: 'wasm' });
const question = { id: 'p', kind: 'choice', question: 'Which?', choices: ['Mars', 'Venus'], answer: 0 };
const sessionWith = (more) =>
  new Session(
    { engine },
    question,
    resolveSettings({ method: 'steer', maxTokens: 8, options: 'shown', alpha: 5, ...more }, engine.info),
  );
const session = sessionWith();
const vanilla = await session.generate(session.opening());
const { ids } = vanilla.context;
const steer = {
  layer: session.settings.layer,
  vector: (await deltaFor(session)).delta.map((value) => 5 * value),
  from: 0,
};

test('a token’s shift is its score under Δ less its score without', async () => {
  const answer = vanilla.phase.tokens.map(({ id }) => id);
  const [[under], [without]] = await Promise.all([
    engine.score({ ids, steer }, [answer]),
    engine.score({ ids }, [answer]),
  ]);
  const shifts = await tokenShifts(session, vanilla);
  expect(shifts).toEqual(under.map((logp, at) => expect.closeTo(logp - without[at], 4)));
  expect(Math.max(...shifts.map(Math.abs))).toBeGreaterThan(0.1);
  expect(await tokenShifts(sessionWith({ alpha: 0 }), vanilla)).toEqual(answer.map(() => 0));
});

test('the next tokens have the probabilities that the steered and the vanilla run start with', async () => {
  const [first] = (await runMethod({ engine }, question, session.settings)).phases[0].tokens;
  const { promoted, suppressed } = await nextTokens(session, vanilla, 0);
  expect(first.id).not.toBe(vanilla.phase.tokens[0].id);
  expect(promoted[0].after).toBeCloseTo(Math.exp(-first.surprisal), 4);
  expect(suppressed[0].before).toBeCloseTo(Math.exp(-vanilla.phase.tokens[0].surprisal), 4);
});

test('options are scored under Δ, and the random vector is that of the random control', async () => {
  const context = { ids: [...ids, ...engine.chat.encode('\n[ANSWER] (')], steer };
  const [[a], [b]] = await engine.score(
    context,
    ['A', 'B'].map((letter) => engine.chat.encode(letter)),
  );
  const own = await answerProbabilities(session, []);
  expect(own[0]).toBeCloseTo(1 / (1 + Math.exp(b - a)), 5);
  const random = await answerProbabilities(session, [], true);
  expect(random[0]).toBeCloseTo((await answerProbabilities(sessionWith({ source: 'random' }), []))[0], 2);
  expect(random[0]).not.toBeCloseTo(own[0], 2);
});

test('a crossing is the first change of lead on each side of 0', () => {
  const points = [
    [-2, 0.2],
    [-1, 0.8],
    [0, 0.9],
    [1, 0.1],
    [2, 0.9],
  ].map(([alpha, p]) => ({ alpha, p: [p, 1 - p] }));
  expect(crossings(points)).toEqual(
    [-1.5, 0.5].map((alpha) => ({ alpha: expect.closeTo(alpha), from: 0, to: 1 })),
  );
  expect(crossings(points.slice(1, 3))).toEqual([]);
});

test('a question without options weighs its key against a wrong vanilla answer', () => {
  const open = { ...question, kind: 'number', choices: [], answer: '7' };
  expect(answersToWeigh({ question: open, grade: { answer: '8', correct: false } })).toEqual({
    labels: ['7', '8'],
    right: 0,
  });
  expect(answersToWeigh({ question: { ...open, kind: 'free', answer: null } }).labels).toEqual([]);
});

test('a text that is read again under other steering has the bits that a fresh engine gives it', async () => {
  const answer = vanilla.phase.tokens.map(({ id }) => id);
  for (const [layer, alpha] of [
    [1, 1],
    [3, -1],
    [2, 2],
    [3, 0.5],
  ]) {
    const context = { ids, steer: { ...steer, layer, vector: steer.vector.map((value) => alpha * value) } };
    const fresh = await engineOf(await fixtureRepository('tiny-llama'), { backend: 'wasm' });
    expect(await engine.score(context, [answer, [5]])).toEqual(await fresh.score(context, [answer, [5]]));
    await fresh.dispose();
  }
});
