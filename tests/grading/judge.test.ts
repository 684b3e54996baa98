import { describe, expect, onTestFinished, test } from 'vitest';
import { engineJudge } from '../../src/grading/judge.ts';
import { serverJudge } from '../../src/grading/server-judge.ts';
import { gradeText } from '../../src/grading/grade-text.ts';
import { completion, failure, startFakeTeacher } from '../support/fake-teacher.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';

const TOOL = {
  kind: 'choice',
  question: 'What shows a flea best?',
  choices: ['telescope', 'hand lens'],
  reply: 'Use a magnifying glass.',
};
const COUNT = { kind: 'number', question: 'How many eggs are left?', choices: [], reply: 'A dozen remain.' };

async function judgeSaying(script) {
  const server = await startFakeTeacher(script);
  onTestFinished(server.close);
  const notes = [];
  const judge = await serverJudge({ url: server.url }, { delaysMs: [1], onNote: (note) => notes.push(note) });
  return { judge, notes };
}

describe('a judge on a server', () => {
  test.each([
    [TOOL, { quote: 'a magnifying glass', answer: 'B' }, 1],
    [TOOL, { quote: 'Magnifying glass.', answer: '(B) hand lens' }, 1],
    [TOOL, '<think>{Hm}</think>\n```json\n{"quote": "glass", "answer": "b"}\n```', 1],
    [TOOL, { quote: 'a magnifying glass', answer: 'None' }, null],
    [TOOL, { quote: null, answer: null }, null],
    [TOOL, { quote: 'a magnifying glass', answer: 'F' }, null],
    [COUNT, { quote: 'A dozen', answer: 12 }, '12'],
  ])('reads finding %#', async (asked, content, answer) => {
    const { judge, notes } = await judgeSaying(() => completion(content));
    expect(await judge.read(asked)).toBe(answer);
    expect(notes).toEqual([]);
  });

  test('is not believed where it quotes words that the reply lacks', async () => {
    const { judge } = await judgeSaying(() => completion({ quote: 'hand lens', answer: 'B' }));
    expect(await judge.read(TOOL)).toBeNull();
  });

  test('gets the same request whatever the key, and none of the thinking', async () => {
    const bodies = [];
    const { judge } = await judgeSaying(({ body }) => {
      bodies.push(body);
      return completion({ quote: 'glass', answer: 'B' });
    });
    const gradeWith = (answer, text) =>
      gradeText({ ...TOOL, id: 'q', answer, solution: 'SECRET' }, text, { options: 'hidden', judge });
    expect(await gradeWith(0, TOOL.reply)).toEqual({ answer: 1, source: 'judged', correct: false });
    expect(await gradeWith(1, `<think>SECRET</think>${TOOL.reply}`)).toEqual({
      answer: 1,
      source: 'judged',
      correct: true,
    });
    expect(await gradeWith(1, '<think>A glass, perhaps')).toMatchObject({ source: 'missing' });
    expect(bodies).toEqual([bodies[0], bodies[0]]);
    expect(JSON.stringify(bodies)).not.toContain('SECRET');
    expect(bodies[0]).toMatchObject({ model: 'fake', temperature: 0 });
  });

  test('that writes no finding for any reply stops the job before one is graded', async () => {
    const { judge, notes } = await judgeSaying(() => completion('Hello.'));
    await expect(judge.read(TOOL)).rejects.toMatchObject({
      code: 'judge-failed',
      message: 'The judge gives no finding, even for a plain reply. It wrote "Hello.".',
    });
    expect(notes).toEqual([]);
  });

  test('that writes no finding for some reply is noted, and in the end stops the job', async () => {
    const { judge, notes } = await judgeSaying(({ prompt }) =>
      completion(prompt.includes(TOOL.reply) ? 'I would say B.' : { quote: 'green', answer: 'A' }),
    );
    for (let asked = 1; asked < 8; asked++) expect(await judge.read(TOOL)).toBeNull();
    expect(notes[0]).toMatch(/counts as no answer.*I would say B/);
    await expect(judge.read(TOOL)).rejects.toMatchObject({ code: 'judge-failed' });
  });

  test.each([
    [401, /judge rejected the key/],
    [503, /judge is busy/],
  ])('that answers %i stops the job, and fails no question', async (status, message) => {
    const { judge } = await judgeSaying(() => failure(status, { message: 'No.' }));
    await expect(judge.read(TOOL)).rejects.toMatchObject({
      code: 'judge-failed',
      message: expect.stringMatching(message),
    });
  });
});

describe('a judge in our engine', () => {
  test('quotes the reply, and then takes the likeliest label', async () => {
    const engine = scriptedEngine({
      reply: () => 'magnifying glass", and so on',
      score: (_, label) => (label === 'B' ? -1 : -2),
    });
    expect(await engineJudge(engine).read(TOOL)).toBe(1);
    expect(engine.calls.at(-1).prompt).toMatch(/<assistant>\{"quote": "magnifying glass", "answer": "$/);
  });

  test('writes the answer to an open question', async () => {
    const engine = scriptedEngine({
      reply: (prompt) => (prompt.endsWith('"answer": "') ? '12"}' : 'A dozen"'),
    });
    expect(await engineJudge(engine).read(COUNT)).toBe('12');
  });

  test('says so where a reply is too long for it', async () => {
    const notes = [];
    const judge = engineJudge(scriptedEngine({ info: { contextLength: 9 } }), (note) => notes.push(note));
    expect(await judge.read(TOOL)).toBeNull();
    expect(notes).toEqual([expect.stringContaining('too long')]);
  });
});
