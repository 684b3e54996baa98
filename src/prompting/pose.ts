import { choiceLetter, type Question } from '../core/question.ts';
import { seededRandom, shuffled } from '../core/random.ts';
import type { Settings } from '../core/settings.ts';
import { UserError } from '../core/errors.ts';
import { fillPrompt, type PromptName } from './prompts.ts';

export type Wording = Pick<Settings, 'prompts' | 'options'>;

/** The prompts that put a question, and so shape a draft. */
export const POSING_PROMPTS = ['open', 'choice', 'number', 'code', 'continuation'] satisfies PromptName[];

export function showsOptions(question: Question, { options }: Pick<Settings, 'options'>): boolean {
  return question.kind === 'choice' && options === 'shown';
}

/** The question as the model sees it, without instructions. A trigger's encoder reads this. */
export function questionText(question: Question, wording: Pick<Settings, 'options'>): string {
  if (!showsOptions(question, wording)) return question.question;
  const options = question.choices.map((choice, index) => `(${choiceLetter(index)}) ${choice}`);
  return [question.question, ...options].join('\n');
}

/** The values of `{question}` and `{task}`. The task is the first user message. */
export function pose(question: Question, wording: Wording): { question: string; task: string } {
  const text = questionText(question, wording);
  const { kind } = question;
  if (kind === 'free') return { question: text, task: text };
  const inWords =
    kind === 'text' || kind === 'mc1' || (kind === 'choice' && !showsOptions(question, wording));
  return { question: text, task: fillPrompt(wording, inWords ? 'open' : kind, { question: text }) };
}

/** A question's right answer as a model should write it, after its reasoning where there is any. */
export function modelAnswer(question: Question, wording: Pick<Settings, 'options'>): string | undefined {
  const { answer, choices, solution, kind } = question;
  if (kind === 'code') return solution && `\`\`\`python\n${question.question}${solution}\n\`\`\``;
  if (answer === null) return undefined;
  const conclusion =
    typeof answer === 'number' && showsOptions(question, wording)
      ? `[ANSWER] (${choiceLetter(answer)}) [/ANSWER]`
      : `So the answer is: ${typeof answer === 'number' ? choices[answer] : answer}`;
  return solution ? `${solution}\n${conclusion}` : conclusion;
}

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
