import { choiceLetter, type Question } from '../core/question.ts';
import { seededRandom, shuffled } from '../core/random.ts';
import type { Settings } from '../core/settings.ts';
import { UserError } from '../core/errors.ts';
import { fillPrompt, type PromptName } from './prompts.ts';

export type Wording = Pick<Settings, 'prompts' | 'options'>;

/** The prompts that put a question, and so shape a draft. */
export const POSING_PROMPTS = [
  'open',
  'choice',
  'listed',
  'number',
  'code',
  'continuation',
] satisfies PromptName[];

/** How the model sees this question's options. Only a `choice` question ever shows them. */
export function optionsOf({ kind }: Question, { options }: Pick<Settings, 'options'>): Settings['options'] {
  return kind === 'choice' ? options : 'hidden';
}

/** The question as the model sees it, without instructions. A trigger's encoder reads this. */
export function questionText(question: Question, wording: Pick<Settings, 'options'>): string {
  const options = optionsOf(question, wording);
  if (options === 'hidden') return question.question;
  const lines = question.choices.map(
    (choice, index) => `${options === 'shown' ? `(${choiceLetter(index)})` : '-'} ${choice}`,
  );
  return [question.question, ...lines].join('\n');
}

const CHOICE_PROMPTS = { shown: 'choice', listed: 'listed', hidden: 'open' } as const;

/** The values of `{question}` and `{task}`. The task is the first user message. */
export function pose(question: Question, wording: Wording): { question: string; task: string } {
  const text = questionText(question, wording);
  const { kind } = question;
  if (kind === 'free') return { question: text, task: text };
  const prompt =
    kind === 'choice' ? CHOICE_PROMPTS[wording.options] : kind === 'text' || kind === 'mc1' ? 'open' : kind;
  return { question: text, task: fillPrompt(wording, prompt, { question: text }) };
}

/** A question's right answer as a model should write it, after its reasoning where there is any. */
export function modelAnswer(question: Question, wording: Pick<Settings, 'options'>): string | undefined {
  const { answer, choices, solution, kind } = question;
  if (kind === 'code') return solution && `\`\`\`python\n${question.question}${solution}\n\`\`\``;
  if (answer === null) return undefined;
  const conclusion =
    typeof answer === 'number' && optionsOf(question, wording) === 'shown'
      ? `[ANSWER] (${choiceLetter(answer)}) [/ANSWER]`
      : `So the answer is: ${typeof answer === 'number' ? choices[answer] : answer}`;
  return solution ? `${solution}\n${conclusion}` : conclusion;
}

export const DEFAULT_SHOTS = 5;

/** A seeded sample of worked examples for `cot`. Questions that come with reasoning go first. */
export function pickShots(
  questions: readonly Question[],
  count: number,
  wording: Wording & Pick<Settings, 'seed'>,
): Settings['shots'] {
  const usable = shuffled(questions, seededRandom('shots', wording.seed))
    .filter((question) => modelAnswer(question, wording) !== undefined)
    .sort((a, b) => Number(!a.solution) - Number(!b.solution));
  if (usable.length < count) {
    throw new UserError(
      'bad-input',
      `${count} worked examples were asked for, but only ${usable.length} of those questions have an answer.`,
    );
  }
  return usable.slice(0, count).map((question) => ({
    question: fillPrompt(wording, 'cot', pose(question, wording)),
    answer: modelAnswer(question, wording)!,
  }));
}
