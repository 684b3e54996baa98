/** The trace log: a header line, then a line for each prompt, which holds its trace or why it has none. */
import { z } from 'zod';
import { fingerprint } from '../core/hash.ts';
import { seededRandom } from '../core/random.ts';
import { OPTION_MODES } from '../core/settings.ts';
import type { LogFormat } from '../io/record-log-read.ts';

export const TRACE_PARTS = ['question', 'draft', 'critique', 'answer'] as const;
export type TracePartName = (typeof TRACE_PARTS)[number];

const SPLITS = ['train', 'validation'] as const;
export type Split = (typeof SPLITS)[number];
export const DEFAULT_VALIDATION_SHARE = 0.05;

const traceSchema = z.object({
  id: z.string(),
  /** The whole user message, with any options and instructions. */
  question: z.string().min(1),
  draft: z.string().min(1),
  critique: z.string().min(1),
  answer: z.string().min(1),
  /** The draft was meant to be right, and the critique to confirm it. */
  sound: z.boolean(),
  split: z.enum(SPLITS),
});
export type Trace = z.infer<typeof traceSchema>;

export const REJECT_REASONS = {
  'request-refused': 'The server refused the prompt',
  refusal: 'The teacher declined',
  'cut-off': 'Cut off',
  malformed: 'Malformed',
  duplicate: 'Duplicate',
  'lazy-critique': 'Lazy critique',
  unchanged: 'Same answer as the draft',
  'wrong-answer': 'Wrong refined answer',
  'unsound-draft': 'Wrong draft where a sound one was asked for',
} as const;
export type RejectReason = keyof typeof REJECT_REASONS;

const rejectSchema = z.object({
  id: z.string(),
  question: z.string(),
  rejected: z.enum(Object.keys(REJECT_REASONS) as RejectReason[]),
  detail: z.string(),
  /** What the teacher sent, unchanged. */
  reply: z.string(),
});
export type Reject = z.infer<typeof rejectSchema>;

/** The teacher's tokens, as its server counted them. */
const usageSchema = z.object({ input: z.number().nonnegative(), output: z.number().nonnegative() });
export type Usage = z.infer<typeof usageSchema>;

export type TraceEntry = (Trace | Reject) & {
  /** The prompt's position in its source, from 0. */
  row?: number;
  usage?: Usage;
};
export const isReject = <E extends Trace | Reject>(entry: E): entry is Extract<E, Reject> =>
  'rejected' in entry;

const origin = { row: z.int().nonnegative().optional(), usage: usageSchema.optional() };
/** Unlike a zod union, this schema tells which field of a damaged line is at fault. */
const entrySchema = z.looseObject({}).transform((value, context): TraceEntry => {
  const { data, error } = ('rejected' in value ? loggedReject : loggedTrace).safeParse(value);
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
  return data ?? z.NEVER;
});
const [loggedTrace, loggedReject] = [traceSchema.extend(origin), rejectSchema.extend(origin)];

const headerSchema = z.object({
  /** The model that wrote the traces. */
  teacher: z.string(),
  /** The name of the file that the prompts came from. */
  source: z.string(),
  /** All else that decides a trace. A file that `retrace` did not make has none. */
  job: z
    .object({
      /** A hash of every prompt in the source, with its id and answer key. */
      prompts: z.string(),
      metaPrompt: z.object({ flawed: z.string(), sound: z.string() }),
      options: z.enum(OPTION_MODES),
      soundShare: z.number(),
      validationShare: z.number(),
      seed: z.int(),
      temperature: z.number(),
      maxTokens: z.int(),
    })
    .optional(),
});
export type TraceHeader = z.infer<typeof headerSchema>;

export const TRACE_LOG: LogFormat<TraceHeader, TraceEntry> = {
  kind: 'thinktwice-traces',
  version: 1,
  description: 'a trace log',
  header: headerSchema,
  record: entrySchema,
  identity: ({ teacher, job }) => ({ teacher, ...job }),
  joinable: true,
};

/** Equal for texts that differ only in case and spacing. */
export const normalised = (text: string): string =>
  text.normalize('NFC').toLowerCase().replace(/\s+/g, ' ').trim();

/** The split follows from the question's text, so that no question is in both, in one file or several. */
export function splitOf(question: string, validationShare: number): Split {
  return seededRandom('split', normalised(question))() < validationShare ? 'validation' : 'train';
}

/** Names a trace by its content, whatever file it is in. */
export const traceKey = (trace: Pick<Trace, TracePartName>): string =>
  fingerprint(TRACE_PARTS.map((part) => trace[part]));

/** What teachers and other tools call each part. Without case or punctuation, so that initial_thought, initial.thought and "Initial Thought" are one. */
const SPELLINGS: Record<TracePartName, string[]> = {
  question: ['question', 'query', 'userquery', 'prompt'],
  draft: ['draft', 'initialthought', 'thought', 'initialanswer'],
  critique: ['critique', 'selfcritique'],
  answer: ['refinedanswer', 'finalanswer', 'answer'],
};

const bare = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** The value under the first of these bare names that the record has. */
export function fieldOf(record: Record<string, unknown>, names: readonly string[]): unknown {
  const fields = new Map(Object.entries(record).map(([name, value]) => [bare(name), value]));
  return fields.get(names.find((name) => fields.has(name)) ?? names[0]!);
}

/** A part's text; empty where it is missing or no text. A bare number is an answer too, and a list of points a critique. */
export function partOf(record: Record<string, unknown>, part: TracePartName): string {
  const value = fieldOf(record, SPELLINGS[part]);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value.join('\n').trim();
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}
