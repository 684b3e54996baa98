import { describe, expect, it } from 'vitest';
import { pickShots, pose } from '../../src/prompting/pose.ts';
import { DEFAULT_PROMPTS, fillPrompt, resolvePrompts } from '../../src/prompting/prompts.ts';
import { layOutTrace, NO_LOSS } from '../../src/prompting/trace.ts';
import { readAnswer, isCorrect } from '../../src/grading/answers/read.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { render, scriptedChat as chat } from '../support/scripted-engine.ts';

const wording = (options) => ({ prompts: DEFAULT_PROMPTS, options, seed: 0 });
const ask = (kind, question = 'Which?') => ({ id: 'q', kind, question, choices: ['tea', 'milk'], answer: 0 });

describe('prompts', () => {
  it('accepts its own defaults, and keeps those that are not replaced', () => {
    expect(resolvePrompts(DEFAULT_PROMPTS)).toEqual(DEFAULT_PROMPTS);
    expect(resolvePrompts({ wait: 'Hm,' })).toEqual({ ...DEFAULT_PROMPTS, wait: 'Hm,' });
  });

  it.each([
    [{ critic: 'x' }, /No prompt is named "critic".*critique/],
    [{ constructor: 'x' }, /No prompt is named/],
    [{ open: 'Answer.' }, /needs \{question\}/],
    [{ open: '{question} {Qestion}' }, /\{Qestion\} has no meaning/],
    [{ reflect: '{task}' }, /needs \{answer\}/],
    [{ wait: 3 }, /wait/],
    [{ wait: 'x'.repeat(20_001) }, /longer than/],
    [['x'], /not valid/],
  ])('refuses bad prompts, case %#', (given, message) => {
    expect(() => resolvePrompts(given)).toThrow(message);
  });

  it('leaves braces and dollar signs in values alone, and unescapes doubled braces', () => {
    const prompts = resolvePrompts({ reflect: '{question}|{answer}|\\boxed{{answer}}{}' });
    const filled = fillPrompt({ prompts }, 'reflect', { question: '{answer} $&', answer: 'A' });
    expect(filled).toBe('{answer} $&|A|\\boxed{answer}{}');
  });
});

describe('putting a question', () => {
  it('sends a free question exactly as typed', () => {
    expect(pose(ask('free', ' {task} \n'), wording('shown')).task).toBe(' {task} \n');
  });

  it('shows options only for a choice question with options shown', () => {
    expect(pose(ask('choice'), wording('shown')).task).toContain('Which?\n(A) tea\n(B) milk');
    expect(pose(ask('choice'), wording('hidden')).task).not.toContain('tea');
    expect(pose(ask('mc1'), wording('shown')).task).not.toContain('tea');
  });

  it('writes worked examples that the grader reads as right', async () => {
    const shots = pickShots(BUILT_IN_QUESTIONS, BUILT_IN_QUESTIONS.length, wording('shown'));
    for (const question of BUILT_IN_QUESTIONS) {
      const shot = shots.find((item) => item.question.includes(question.question));
      expect(await isCorrect(question, readAnswer(question, shot.answer)), question.id).toBe(true);
    }
    expect(() => pickShots([{ ...ask('choice'), answer: null }], 1, wording('shown'))).toThrow(/only 0/);
  });
});

describe('the trace layout', () => {
  const prompt = chat.prompt([{ role: 'user', content: 'Q' }]);
  const parts = ['d', 'c', 'a'].map((text) => ({ ids: chat.encode(text) }));

  it('puts loss on the three parts with their markers and end tokens, never on the question', () => {
    const { ids, labels, spans } = layOutTrace(chat, prompt, parts);
    expect(spans.map((span) => render(ids.slice(...span)))).toEqual([
      '[THOUGHT]d<end>',
      '[CRITIQUE]c<end>',
      '[ANSWER]a<end>',
    ]);
    expect(labels).toEqual([...prompt.map(() => NO_LOSS), ...ids.slice(prompt.length)]);
  });

  it('gives inference a prefix of what training sees', () => {
    const contexts = [0, 1, 2, 3].map((count) =>
      render(layOutTrace(chat, prompt, parts.slice(0, count)).ids),
    );
    expect(contexts.map((text) => text.replace(render(prompt), ''))).toEqual([
      '[THOUGHT]',
      '[THOUGHT]d<end>[CRITIQUE]',
      '[THOUGHT]d<end>[CRITIQUE]c<end>[ANSWER]',
      '[THOUGHT]d<end>[CRITIQUE]c<end>[ANSWER]a<end>',
    ]);
  });

  it('does not teach a model to stop where a draft was halted', () => {
    const { ids, labels, spans } = layOutTrace(chat, prompt, [{ ...parts[0], halted: true }]);
    const end = spans[0][1] - 1;
    expect([ids[end], labels[end], labels[end - 1]]).toEqual([chat.endOfTurn, NO_LOSS, ids[end - 1]]);
  });
});
