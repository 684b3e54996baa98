/** What a trace log still lacks. It keeps a few bytes for each prompt, and no text. */
import { fingerprint } from '../core/hash.ts';
import { seededRandom } from '../core/random.ts';
import { openLog, tornNote } from '../io/record-log.ts';
import type { Store } from '../io/store.ts';
import { pose, type Wording } from '../prompting/pose.ts';
import type { Asked } from './filter.ts';
import { isReject, normalised, TRACE_LOG, type TraceEntry, type TraceHeader } from './format.ts';
import { fillMetaPrompt } from './meta-prompt.ts';
import type { Parts } from './reply.ts';
import type { PromptSource, Survey } from './sources.ts';
import { sampleOf, type Shard, shardOf } from '../tasks/select.ts';

export interface RetracePlan {
  source: PromptSource;
  survey: Survey;
  /** The teacher model's name. */
  teacher: string;
  settings: Omit<NonNullable<TraceHeader['job']>, 'prompts'>;
  /** These two only choose among the prompts, so a log can be continued with others. */
  limit?: number;
  shard?: Shard;
}

export interface Task extends Asked {
  row: number;
  /** What the student is asked. */
  message: string;
  /** An earlier row asks the same. */
  isRepeat: boolean;
}

export interface Worklist {
  finished: number;
  open: number;
  /** The mean length of the log's replies, by the teacher's count. */
  meanReplyTokens?: number;
  tasks(): AsyncGenerator<Task>;
  /** Remembers the parts, and tells whether another trace has them already. */
  isCopy(parts: Parts): boolean;
  append(entry: TraceEntry): Promise<void>;
  close(): Promise<void>;
}

/** 52 bits: a number is far smaller than a text, and a clash among a million is a 1 in 9,000 chance. */
const keyOf = (...texts: string[]): number => parseInt(fingerprint(texts.map(normalised)).slice(0, 13), 16);
const partsKey = ({ draft, critique, answer }: Parts): number => keyOf(draft, critique, answer);

/** Adds a key, and tells whether it was there. */
const wasSeen = (seen: Set<number>, key: number): boolean => seen.size === seen.add(key).size;

export async function openWorklist(
  store: Store,
  path: string,
  { source, survey, teacher, settings, limit, shard }: RetracePlan,
  onNote?: (note: string) => void,
): Promise<Worklist> {
  const usable = Array.from({ length: survey.count }, (_, row) => row).filter(
    (row) => !survey.empty.has(row),
  );
  const chosen = shardOf(sampleOf(usable, limit, settings.seed), shard);
  const isOpen = new Uint8Array(survey.count);
  for (const row of chosen) isOpen[row] = 1;

  const [questions, traces] = [new Set<number>(), new Set<number>()];
  const paid = { replies: 0, output: 0 };
  let isReplaying = true;
  const header = { teacher, source: source.name, job: { prompts: survey.hash, ...settings } };
  const log = await openLog(store, path, TRACE_LOG, header, () => (entry) => {
    if (!isReplaying) return;
    if (entry.row !== undefined) isOpen[entry.row] = 0;
    // A repeat may be logged before the row that it repeats has its reply.
    if (!isReject(entry) || entry.rejected !== 'duplicate' || entry.reply !== '')
      questions.add(keyOf(entry.question));
    if (!isReject(entry)) traces.add(partsKey(entry));
    if (!entry.usage) return;
    paid.replies++;
    paid.output += entry.usage.output;
  });
  isReplaying = false;

  const open = isOpen.reduce((sum, flag) => sum + flag, 0);
  const finished = chosen.length - open;
  if (survey.empty.size > 0)
    onNote?.(`${survey.empty.size} rows of ${source.name} have no question, and are left out.`);
  if (log.tornBytes > 0) onNote?.(tornNote(path, log.tornBytes));
  if (finished > 0) onNote?.(`Resuming ${path}: ${finished} of ${chosen.length} prompts are done.`);

  const wording: Wording = { prompts: {}, options: settings.options };
  return {
    finished,
    open,
    meanReplyTokens: paid.replies > 0 ? paid.output / paid.replies : undefined,
    async *tasks() {
      let row = -1;
      for await (const question of source.questions()) {
        if (!isOpen[++row]) continue;
        const message = pose(question, wording).task;
        const sound = seededRandom('sound', settings.seed, row)() < settings.soundShare;
        const request = fillMetaPrompt(settings.metaPrompt, message, sound);
        yield { row, question, message, sound, request, isRepeat: wasSeen(questions, keyOf(message)) };
      }
    },
    isCopy: (parts) => wasSeen(traces, partsKey(parts)),
    append: (entry) => log.append([entry]),
    close: () => log.close(),
  };
}
