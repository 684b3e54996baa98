import { describe, expect, it } from 'vitest';
import { tokenCost, verdictOf } from '../../src/core/run.ts';
import { isLooping } from '../../src/grading/grade-turn.ts';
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

  it('gives no verdict without a key, and no grade to a free question', async () => {
    expect(
      (await scriptedRun({}, { question: { ...choice, answer: null }, score })).run.grade.correct,
    ).toBeNull();
    expect((await scriptedRun({})).run).not.toHaveProperty('grade');
  });
});

describe('a grade is true of the text', () => {
  const planets = { ...FREE, kind: 'choice', choices: ['Venus', 'Mercury', 'Mars'], answer: 1 };
  const likesMercury = (_prompt, text) => (/Mercury|B/.test(text) ? 0 : -9);

  it.each(['shown', 'listed', 'hidden'])(
    'with options %s, Neptune is no answer, and nothing is forced',
    async (options) => {
      const reply = () => 'The closest planet to the Sun is Neptune.';
      const { run, calls } = await scriptedRun(
        { options },
        { question: planets, reply, score: likesMercury },
      );
      expect(run.grade).toEqual({
        answer: null,
        source: 'missing',
        correct: false,
        cutOff: false,
        looping: false,
      });
      expect(verdictOf(run.grade)).toBe('no answer');
      expect(calls('score')).toEqual([]);
    },
  );

  it('gives equal texts equal grades, steered or not', async () => {
    const { run } = await scriptedRun(
      { method: 'steer', options: 'hidden' },
      {
        question: planets,
        reply: () => 'It is Mars.',
        score: (_prompt, _text, { steer }) => (steer ? 0 : -9),
      },
    );
    expect(run.grade).toMatchObject({ answer: 2, source: 'parsed', correct: false });
    expect(run.initialGrade).toEqual(run.grade);
    expect(run.initialText).toBe('It is Mars.');
  });

  it('asks for no number where a reply gives none', async () => {
    const { run, asked } = await scriptedRun(
      {},
      { question: number, reply: (prompt) => (isFirst(prompt) ? 'Hard.' : ' 12') },
    );
    expect(verdictOf(run.grade)).toBe('no answer');
    expect(asked).toHaveLength(1);
  });

  it.each([
    ['It is Mercury.', ' let me think.', { answer: 1, correct: true, silent: true }],
    ['It is Mars.', ' let me think.', { answer: 2, correct: false, source: 'parsed', silent: true }],
    ['Who knows?', ' let me think.', { answer: null, source: 'missing', silent: true }],
    ['It is Mercury.', ' the answer is Neptune.', { answer: null, correct: false, offOptions: true }],
    ['It is Mercury.', ' I made a mistake. It is actually Neptune.', { answer: null, offOptions: true }],
    ['It is Mercury.', ' it is Mars.', { answer: 2, correct: false }],
  ])('after %j, “Wait,%s” is graded %j', async (first, second, grade) => {
    const reply = (prompt) => (isFirst(prompt) ? first : second);
    const { run } = await scriptedRun({ method: 'wait', options: 'hidden' }, { question: planets, reply });
    expect(run.grade).toMatchObject(grade);
    expect(run.grade.silent).toBe(grade.silent);
  });

  it('lets no first answer stand for a silent review', async () => {
    const reply = (prompt) => (isFirst(prompt) ? 'It is Mercury.' : 'Let me think.');
    const { run } = await scriptedRun({ method: 'reflect', options: 'hidden' }, { question: planets, reply });
    expect(verdictOf(run.grade)).toBe('no answer');
  });

  it('lists options as bullets, under a prompt of their own', async () => {
    const prompts = { listed: '{question} Which?' };
    const { run, asked } = await scriptedRun(
      { options: 'listed', prompts },
      { question: planets, reply: () => 'Mercury.' },
    );
    expect(asked).toEqual(['<user>Q\n- Venus\n- Mercury\n- Mars Which?<end><assistant>']);
    expect(verdictOf(run.grade)).toBe('right');
  });

  it('shows a judge only what the rules leave, and never the key', async () => {
    const seen = [];
    const judge = { name: 'judge', read: async (reply) => seen.push(reply) && 1 };
    const reply = (prompt) => (isFirst(prompt) ? 'It is Mars.' : ' it is the innermost one.');
    const { run } = await scriptedRun(
      { method: 'wait', options: 'hidden' },
      { question: planets, reply, lab: { judge } },
    );
    expect(run.grade).toMatchObject({ answer: 1, source: 'judged', correct: true });
    expect(seen).toEqual([
      { kind: 'choice', question: 'Q', choices: planets.choices, reply: 'Wait, it is the innermost one.' },
    ]);
  });
});

describe('the forced read-out', () => {
  const forcedRun = (settings, script) => scriptedRun({ ...settings, grading: 'forced' }, script);

  it('forces a letter where none can be read, at no cost in tokens', async () => {
    const { run, calls } = await forcedRun({}, { question: choice, reply: () => 'Hmm.', score });
    expect(run.grade).toMatchObject({ answer: 1, source: 'forced', correct: true });
    expect(calls('score')[0].prompt).toMatch(/<assistant>Hmm\. \($/);
    expect(tokenCost(run)).toBe(4);
  });

  it('takes the likeliest hidden option per character, whatever letter the reply names', async () => {
    const { run, calls } = await forcedRun(
      { options: 'hidden' },
      { question: choice, reply: () => '(A)', score },
    );
    expect(run.grade).toMatchObject({ answer: 1, source: 'forced' });
    expect(calls('score')[0].prompt).toBe('<user>Q<end><assistant>(A) So:');
  });

  it("reads out under the phase's steering, and the initial answer under none", async () => {
    const { run } = await forcedRun(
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
    const { run, calls } = await forcedRun({ method }, { question: { ...choice, kind: 'mc1' }, score });
    expect(calls('score')[0].prompt).toBe(context);
    expect(run.grade).toMatchObject({ answer: 0, correct: false });
  });

  it.each([
    [' 12', { answer: '12', source: 'forced', correct: true }],
    [' hm', { answer: null, source: 'missing', correct: false }],
  ])('reads out %j after a reply with no number', async (text, grade) => {
    const { run } = await forcedRun(
      {},
      { question: number, reply: (prompt) => (isFirst(prompt) ? 'Hard.' : text) },
    );
    expect(run.grade).toMatchObject(grade);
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
