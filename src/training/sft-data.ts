/** Reads the traces or the dataset of `train sft`, and hands the trainer its examples. */
import { UserError } from '../core/errors.ts';
import { commandLineText } from '../core/message.ts';
import { fileSource, isFileOrPipe, SPOOL_LIMITS } from '../io/disk-store.ts';
import { type DatasetOptions, openDataset } from '../lab/node-questions.ts';
import type { Monitor } from '../lab/open.ts';
import type { Wording } from '../prompting/pose.ts';
import type { TraceLayout } from '../prompting/trace.ts';
import { DEFAULT_VALIDATION_SHARE, type Split, splitOf } from '../retrace/format.ts';
import { readTraceEntries, readTraceHeader, readTraces } from '../retrace/read.ts';
import { readReview, withoutRejected } from '../retrace/review.ts';
import { questionHash } from '../steering/trigger/card.ts';
import { withShuffledChoices } from '../tasks/select.ts';
import { bareQuestion, questionExample, traceExample, type Tutor } from './examples.ts';
import type { Inputs } from './inputs.ts';
import type { SftSettings } from './settings.ts';

/** Enough for a steady loss, and few enough to evaluate often. */
const MOST_HELD_OUT = 1000;

export interface SftDataOptions extends DatasetOptions {
  review?: string;
  target?: SftSettings['target'];
  validationShare?: number;
}

export interface SftStudent extends Tutor {
  settings: SftSettings;
  wording: Wording;
}

export interface SftData {
  name: string;
  examples(student: SftStudent): AsyncIterable<{ question: string; split: Split; layout: TraceLayout }>;
}

export const note = ({ onNote }: Monitor, text: string): void => onNote?.(`note: ${text}`);

async function holdsTraces(file: string): Promise<boolean> {
  if (!(await isFileOrPipe(file))) return false;
  const source = await fileSource(file, SPOOL_LIMITS.large);
  if (await readTraceHeader(source)) return true;
  try {
    for await (const _ of readTraceEntries(source)) return true;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  return false;
}

async function traceData(file: string, options: SftDataOptions, monitor: Monitor): Promise<SftData> {
  const source = await fileSource(file);
  const review =
    options.review === undefined ? undefined : await readReview(await fileSource(options.review));
  const { validationShare, limit = Infinity } = options;
  if (validationShare !== undefined && (await readTraceHeader(source)))
    note(monitor, '--validation-share applies only to traces that name no split of their own.');
  return {
    name: source.name,
    async *examples(student) {
      let [rejected, used] = [0, 0];
      const traces = readTraces(source, {
        validationShare,
        onNote: (message) => note(monitor, commandLineText(message)),
      });
      for await (const trace of withoutRejected(traces, review, () => rejected++)) {
        const { question, split } = trace;
        yield {
          question: bareQuestion(question),
          split,
          layout: traceExample(student, trace, student.settings),
        };
        if (++used >= limit) break;
      }
      if (review) note(monitor, `the review rejects ${rejected} trace(s), which are left out.`);
    },
  };
}

async function questionData(file: string, options: SftDataOptions, monitor: Monitor): Promise<SftData> {
  if (options.review !== undefined)
    throw new UserError('bad-input', `--review is for traces, and ${file} holds none.`);
  const { name, questions } = await openDataset(file, { ...options, longAnswers: true }, monitor);
  return {
    name,
    async *examples(student) {
      let unanswered = 0;
      for (const asked of questions) {
        const { question } = asked;
        const layout = questionExample(student, withShuffledChoices(asked), student.wording);
        if (!layout) unanswered++;
        else
          yield {
            question,
            split: splitOf(question, options.validationShare ?? DEFAULT_VALIDATION_SHARE),
            layout,
          };
      }
      if (unanswered > 0)
        note(monitor, `${unanswered} question(s) have no answer to learn, and are left out.`);
    },
  };
}

/** A dataset needs `--target answer`, so that damaged traces are never taken for questions. */
export async function openSftData(file: string, options: SftDataOptions, monitor: Monitor): Promise<SftData> {
  if (await holdsTraces(file)) return traceData(file, options, monitor);
  if (options.target === 'answer') return questionData(file, options, monitor);
  try {
    await readTraces(await fileSource(file)).next();
    return await traceData(file, options, monitor);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      error.code,
      `${error.message} To tune on a dataset's answers instead, add --target answer.`,
    );
  }
}

/** Writes every example that fits, and gives the hashes of the questions that are trained on. */
export async function writeSftExamples(
  data: SftData,
  student: SftStudent,
  inputs: Inputs,
  monitor: Monitor,
): Promise<{ tooLong: number; trainedOn: string[] }> {
  const { signal, onProgress, onNote } = monitor;
  const { maxLength } = student.settings;
  const trainedOn = new Set<string>();
  let [read, tooLong, shortest, spare] = [0, 0, Infinity, 0];
  for await (const { question, split, layout } of data.examples(student)) {
    signal?.throwIfAborted();
    if (++read % 5000 === 0)
      onProgress?.({ label: `Tokenized ${read} examples`, unit: 'items', done: 0, total: 0 });
    if (layout.ids.length > maxLength) {
      tooLong++;
      shortest = Math.min(shortest, layout.ids.length);
    } else if (split === 'train') {
      trainedOn.add(questionHash({ question }));
      await inputs.addExample('train', layout);
    } else if (inputs.counts['held-out'] < MOST_HELD_OUT) await inputs.addExample('held-out', layout);
    else spare++;
  }
  const { train, 'held-out': heldOut } = inputs.counts;
  const skipped = `${tooLong} skipped for being over ${maxLength} tokens`;
  if (train === 0) {
    const advice = tooLong > 0 ? ` The shortest of those has ${shortest}: raise --max-length.` : '';
    throw new UserError(
      'bad-input',
      `${data.name} leaves nothing to train on: ${heldOut} held out, ${skipped}.${advice}`,
    );
  }
  onNote?.(`${train} examples to train on, ${heldOut} held out, ${skipped}.`);
  if (spare > 0) note(monitor, `${spare} more validation examples are not used.`);
  if (heldOut === 0) note(monitor, 'nothing is held out, so there will be no held-out loss.');
  return { tooLong, trainedOn: [...trainedOn] };
}
