/** A recorded result with a word on what it shows. docs/formats.md describes the file. */
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import type { Verdict } from '../../core/run.ts';
import type { Settings } from '../../core/settings.ts';
import { parseJson, validateVersioned } from '../../core/validate.ts';
import type { MethodInfo } from '../../methods/table.ts';
import { DEFAULT_PROMPTS, type PromptName } from '../../prompting/prompts.ts';
import { snapshotSchema } from '../snapshot.ts';

const CASES_VERSION = 1;
const MAX_CASES = 1000;
export const MAX_CASES_BYTES = 50e6;
export const MAX_TITLE_LENGTH = 200;
export const MAX_NOTE_LENGTH = 5000;
const FILE_KIND = 'thinktwice-cases';

/** Below public/. scripts/gallery/README.md has the commands that make it. */
export const GALLERY = 'models/cases.json';

export const CASE_KINDS = [
  'wait-breaks',
  'steering-breaks',
  'steering-fixes',
  'utd-fixes',
  'utd-misses',
  'review-breaks',
  'review-fixes',
  'settles-early',
] as const;
export type CaseKind = (typeof CASE_KINDS)[number];

export const captionSchema = z.object({
  title: z.string().min(1).max(MAX_TITLE_LENGTH),
  /** What to see. */
  note: z.string().max(MAX_NOTE_LENGTH),
  /** How it was found: `matches` of `runs` graded runs, on `questions` questions, were of its kind. */
  mined: z
    .object({
      kind: z.enum(CASE_KINDS),
      matches: z.int().positive(),
      runs: z.int().positive(),
      questions: z.int().positive(),
    })
    .optional(),
});
export type Caption = z.infer<typeof captionSchema>;

const caseSchema = captionSchema.extend({
  snapshot: snapshotSchema.refine(({ runs }) => runs.length > 0, 'a case needs a run'),
});
export type Case = z.infer<typeof caseSchema>;

const fileSchema = z.object({
  kind: z.literal(FILE_KIND),
  version: z.literal(CASES_VERSION),
  cases: z.array(caseSchema).max(MAX_CASES),
});

/** Equal cases have equal ids, so importing a file twice adds nothing. */
export function caseId(item: Case): string {
  return fingerprint(item);
}

/** Refuses what could not be read again. */
export function writeCases(cases: readonly Case[]): string {
  const file = { kind: FILE_KIND, version: CASES_VERSION, cases };
  const text = `${JSON.stringify(validateVersioned(fileSchema, CASES_VERSION, file, 'The set of cases'))}\n`;
  checkCasesSize('The set of cases', new TextEncoder().encode(text).length);
  return text;
}

export function checkCasesSize(name: string, bytes: number): void {
  if (bytes > MAX_CASES_BYTES)
    throw new UserError('bad-input', `${name} is over the limit of ${MAX_CASES_BYTES / 1e6} MB for cases.`);
}

export function parseCases(text: string, name: string): Case[] {
  if (!text.includes(`"${FILE_KIND}"`))
    throw new UserError(
      'bad-input',
      `${name} is not a file of cases, as Export and “thinktwice cases” write.`,
    );
  return validateVersioned(fileSchema, CASES_VERSION, parseJson(text, name), name).cases;
}

export interface KindInfo {
  label: string;
  /** Whether it is looked for in a method's runs. */
  fits(method: MethodInfo): boolean | undefined;
  /** The first answer and the last. A reply without an answer shows no change of mind, and is of no kind. */
  before: Verdict;
  after: Verdict;
  /** Whether a gated method must have fired. */
  fired: boolean;
}

const kind = (
  label: string,
  fits: KindInfo['fits'],
  before: Verdict,
  after: Verdict,
  fired = true,
): KindInfo => ({ label, fits, before, after, fired });

const waits: KindInfo['fits'] = (method) => method.waits;
const steers: KindInfo['fits'] = (method) => method.steers && method.replacesFirst;
const utd: KindInfo['fits'] = (method) => method.critiques && method.gated;
const reviews: KindInfo['fits'] = (method) => method.reviews || method.critiques;

export const KIND_INFO: Record<CaseKind, KindInfo> = {
  'wait-breaks': kind('“Wait,” breaks a right answer', waits, 'right', 'wrong'),
  'steering-breaks': kind('Steering breaks a right answer', steers, 'right', 'wrong'),
  'steering-fixes': kind('Steering fixes a wrong answer', steers, 'wrong', 'right'),
  'utd-fixes': kind('UTD fixes a wrong answer', utd, 'wrong', 'right'),
  'utd-misses': kind('UTD misses a wrong answer', utd, 'wrong', 'wrong', false),
  'review-breaks': kind('A review breaks a right answer', reviews, 'right', 'wrong'),
  'review-fixes': kind(
    'A review fixes a wrong answer',
    (method) => reviews(method) && !method.gated,
    'wrong',
    'right',
  ),
  'settles-early': kind(
    'The answer is settled long before the thinking ends',
    (method) => method.baseline,
    'right',
    'right',
  ),
};

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** How a case came about: the search that found it, and any prompts of its own. */
export function describeOrigin(mined: Caption['mined'], { prompts }: Pick<Settings, 'prompts'>): string {
  const isEdited = Object.entries(prompts).some(
    ([name, text]) => text !== DEFAULT_PROMPTS[name as PromptName],
  );
  const search =
    mined &&
    `Picked from ${counted(mined.runs, 'run')} on ${counted(mined.questions, 'question')}; ` +
      `${mined.matches} ${mined.matches === 1 ? 'was' : 'were'} of this kind.`;
  return [search, isEdited && 'Its prompts were edited.'].filter(Boolean).join(' ');
}

export const NOTHING_TO_MINE =
  'These logs hold no graded run of wait, reflect, always, utd or steer, and no thinking with its belief.';
