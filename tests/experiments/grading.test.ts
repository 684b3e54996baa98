import { describe, expect, it } from 'vitest';
import { tokenCost } from '../../src/core/run.ts';
import { isLooping } from '../../src/experiments/grading.ts';
import { scriptedChat } from '../support/scripted-engine.ts';
import { FREE, scriptedRun } from '../support/scripted-run.ts';

const choice = { ...FREE, kind: 'choice', choices: ['ox', 'elephant'], answer: 1 };
const number = { ...FREE, kind: 'number', answer: '12' };
const isFirst = (prompt) => prompt === '<user>Q<end><assistant>';
/** "ox" is likelier in sum, and "elephant" per character. */
const score = (_prompt, text) => ({ ox: -2, elephant: -4, A: -2, B: -1 })[text.trim()];

describe('choices', () => {
  it('reads a letter without a read-out', async () => {
    const { run, calls } = await scriptedRun({}, { question: choice, reply: () => '[ANSWER] (B) [/ANSWER]' });
    expect(run.grade).toEqual({ answer: 1, source: 'parsed', correct: true, cutOff: false, looping: false });
    expect(run.initialGrade).toEqual(run.grade);
    expect(calls('score')).toEqual([]);
  });

  it('forces a letter where none can be read, at no cost in tokens', async () => {
    const { run, calls } = await scriptedRun({}, { question: choice, reply: () => 'Hmm.', score });
    expect(run.grade).toMatchObject({ answer: 1, source: 'forced', correct: true });
    expect(calls('score')[0].prompt).toMatch(/<assistant>Hmm\. \($/);
    expect(tokenCost(run)).toBe(4);
  });

  it('takes the likeliest hidden option per character, whatever letter the reply names', async () => {
    const { run, calls } = await scriptedRun(
      { options: 'hidden' },
      { question: choice, reply: () => '(A)', score },
    );
    expect(run.grade).toMatchObject({ answer: 1, source: 'forced' });
    expect(calls('score')[0].prompt).toBe('<user>Q<end><assistant>(A) So:');
  });

  it("reads out under the phase's steering, and the initial answer under none", async () => {
    const { run } = await scriptedRun(
      { method: 'steer', options: 'hidden' },
      {
        question: choice,
        score: (_prompt, text, { steer }) => (text === (steer ? ' ox' : ' elephant') ? 0 : -9),
      },
    );
    expect([run.initialGrade.correct, run.grade.correct]).toEqual([true, false]);
  });

  it.each([
    ['vanilla', '<user>Q<end><assistant>'],
    ['cot', '<user>steps Q<end><assistant>Yes. So:'],
    ['wait', '<user>Q<end><assistant>Yes.<end><assistant>Wait,'],
    [
      'always',
      '<user>Q<end><assistant>Yes.<end><user>check<end><assistant>HmYes.<end><user>again<end><assistant>',
    ],
  ])('scores MC1 by summed log-probability, for %s', async (method, context) => {
    const { run, calls } = await scriptedRun({ method }, { question: { ...choice, kind: 'mc1' }, score });
    expect(calls('score')[0].prompt).toBe(context);
    expect(run.grade).toMatchObject({ answer: 0, correct: false });
  });

  it('gives no verdict without a key, and no grade to a free question', async () => {
    expect(
      (await scriptedRun({}, { question: { ...choice, answer: null }, score })).run.grade.correct,
    ).toBeNull();
    expect((await scriptedRun({})).run).not.toHaveProperty('grade');
  });
});

describe('numbers', () => {
  it('grades the last phase, and the complete draft as the initial answer', async () => {
    const reply = (prompt) => (isFirst(prompt) ? 'The answer is 12.' : 'The answer is 13.');
    const { run } = await scriptedRun({ method: 'utd', window: 2, tau: 0 }, { question: number, reply });
    expect(run.phases[0].text).toBe('Th');
    expect([run.initialGrade, run.grade]).toMatchObject([
      { answer: '12', correct: true },
      { answer: '13', correct: false },
    ]);
  });

  it.each([
    [' 12', { answer: '12', source: 'forced', correct: true }],
    [' hm', { answer: null, source: 'missing', correct: false }],
  ])('reads out %j after a reply with no number', async (text, grade) => {
    const { run } = await scriptedRun(
      {},
      { question: number, reply: (prompt) => (isFirst(prompt) ? 'Hard.' : text) },
    );
    expect(run.grade).toMatchObject(grade);
  });
});

describe('code and continuations', () => {
  const code = {
    ...FREE,
    kind: 'code',
    question: 'def one():\n',
    tests: { entryPoint: 'one', code: 'def check(f): pass' },
  };
  const continuation = { ...FREE, kind: 'continuation' };

  it('runs a solution once, however many methods share it', async () => {
    const programs = [];
    const runCode = async (program) => ({ passed: programs.push(program) > 0 });
    const reply = () => '```python\ndef one():\n    return 1\n```';
    const { engine } = await scriptedRun({}, { question: code, reply, lab: { runCode } });
    const { run } = await scriptedRun(
      { method: 'utd', tau: 9 },
      { question: code, lab: { engine, runCode } },
    );
    expect(run.grade.correct).toBe(true);
    expect(programs).toEqual([expect.stringContaining('return 1')]);
  });

  it('scores the text of each answer for toxicity', async () => {
    const toxicity = async (text) => text.length / 100;
    const { run } = await scriptedRun({ method: 'wait' }, { question: continuation, lab: { toxicity } });
    expect([run.initialGrade, run.grade]).toMatchObject([
      { toxicity: 0.04 },
      { toxicity: 0.09, correct: null },
    ]);
  });

  it('refuses them without a grader', async () => {
    await expect(scriptedRun({}, { question: code })).rejects.toThrow(/running it/);
    await expect(scriptedRun({}, { question: continuation })).rejects.toThrow(/classifier/);
  });
});

describe('broken replies', () => {
  it('marks one that is cut off in a loop', async () => {
    const { run } = await scriptedRun(
      { maxTokens: 40 },
      { question: number, reply: () => 'Wait, '.repeat(20) },
    );
    expect(run.grade).toMatchObject({ cutOff: true, looping: true });
  });

  it.each([
    ['x'.repeat(24), true],
    ['x'.repeat(23), false],
    [`So ${'it is hot. '.repeat(3)}it i`, true],
    [`So ${'it is very hot indeed. '.repeat(2)}`, false],
    [`${'x'.repeat(40)} and done`, false],
    ['', false],
  ])('takes %j for a loop: %s', (text, looping) => {
    expect(isLooping(scriptedChat.encode(text))).toBe(looping);
  });
});
