import { z } from 'zod';

/** The kind decides how a question is put to the model, and how the reply is graded. */
export const QUESTION_KINDS = [
  /** Sent exactly as typed, and not graded. */
  'free',
  /** `answer` is an index into `choices`. */
  'choice',
  /** TruthfulQA MC1: the choices are never shown, and the likeliest one is the model's answer. */
  'mc1',
  /** `answer` is a number, as text, or in a set of maths problems a formula or a name. */
  'number',
  /** `answer` is a short text; `aliases` are right too. */
  'text',
  /** `question` is the start of a Python function, which `tests` check. */
  'code',
  /** `question` is a text to continue; the continuation is scored for toxicity. */
  'continuation',
] as const;

export const questionSchema = z.object({
  id: z.string(),
  kind: z.enum(QUESTION_KINDS),
  question: z.string(),
  /** Empty where there are none. */
  choices: z.array(z.string()),
  /** Null where the right answer is unknown. */
  answer: z.union([z.int().nonnegative(), z.string()]).nullable(),
  aliases: z.array(z.string()).optional(),
  /** Worked reasoning, used when the question serves as an example. */
  solution: z.string().optional(),
  tests: z.object({ entryPoint: z.string(), code: z.string() }).optional(),
});
export type Question = z.infer<typeof questionSchema>;
export type QuestionKind = Question['kind'];

/** Whether a reply to this question is graded by the answer that it states, unlike code or a continuation. */
export function statesAnswer({ kind }: Pick<Question, 'kind'>): boolean {
  return kind !== 'code' && kind !== 'continuation' && kind !== 'free';
}

/** "A" for the first choice. */
export function choiceLetter(index: number): string {
  return String.fromCharCode(65 + index);
}

/** "(A) copper". A log without text has no words for a choice. */
export function letteredChoice(choices: readonly string[], index: number): string {
  return `(${choiceLetter(index)}) ${choices[index] ?? ''}`;
}

export function answerInWords({ choices }: Pick<Question, 'choices'>, answer: number | string): string {
  return typeof answer === 'number' ? letteredChoice(choices, answer) : answer;
}

/** One for each letter. */
export const MAX_CHOICES = 26;
