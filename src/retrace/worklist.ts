/** The prompts that a trace log still lacks. A worklist keeps a few bytes for each, and no text. */
import type { Chat } from '../core/chat.ts';
import { fingerprint } from '../core/hash.ts';
import { reservoir, seededRandom } from '../core/random.ts';
import { openLog, tornNote } from '../io/record-log.ts';
import type { Store } from '../io/store.ts';
import { pose, type Wording } from '../prompting/pose.ts';
import { sampleOf, type Shard, shardOf } from '../tasks/select.ts';
import type { Parts, TraceRequest } from './filter.ts';
import { isReject, normalised, TRACE_LOG, type TraceEntry, type TraceHeader } from './format.ts';
import type { PromptSource, Survey } from './sources.ts';
import { fillMetaPrompt, picksFor } from './teacher.ts';

export interface RetracePlan {
  source: PromptSource;
  survey: Survey;
  /** The teacher model's name. */
  teacher: string;
  settings: Omit<NonNullable<TraceHeader['job']>, 'prompts'>;
  /** `limit` and `shard` only choose among the prompts, so a log can be continued with others. */
  limit?: number;
  shard?: Shard;
}

export interface Task extends TraceRequest {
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

/** A 52-bit hash, to find duplicates without keeping texts. A collision among a million is a 1 in 9,000 chance. */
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
        const picks = sound ? undefined : picksFor(question, settings);
        const request = fillMetaPrompt(settings.metaPrompt, message, sound, picks);
        const isRepeat = wasSeen(questions, keyOf(message));
        yield { row, question, message, sound, picks, request, isRepeat };
      }
    },
    isCopy: (parts) => wasSeen(traces, partsKey(parts)),
    append: (entry) => log.append([entry]),
    close: () => log.close(),
  };
}

/** The mean tokens of draft, critique and refined answer in the paper's Table 1. */
const PAPER_REPLY_TOKENS = 155.6 + 68.1 + 239.4;
const CHARACTERS_PER_TOKEN = 4;
const MOST_MEASURED = 1000;

export interface RetraceEstimate {
  finished: number;
  /** Without retries. */
  requests: number;
  inputTokens: number;
  inputBasis: string;
  outputTokens: number;
  outputBasis: string;
  /** If every reply ran into the cap. */
  mostOutputTokens: number;
}

/** A dry run: the requests and tokens that the rest of a job would take. */
export async function estimateTraces(
  store: Store,
  path: string,
  plan: RetracePlan,
  { chat, maxRequests = Infinity }: { chat?: Pick<Chat, 'encode'>; maxRequests?: number } = {},
): Promise<RetraceEstimate> {
  const work = await openWorklist(store, path, plan);
  const sample = reservoir<string>(MOST_MEASURED);
  let requests = 0;
  try {
    for await (const { request, isRepeat } of work.tasks()) {
      if (isRepeat) continue;
      sample.offer(request);
      if (++requests >= maxRequests) break;
    }
  } finally {
    await work.close();
  }
  const tokensOf = (text: string): number => chat?.encode(text).length ?? text.length / CHARACTERS_PER_TOKEN;
  const meanInput = sample.items.reduce((sum, text) => sum + tokensOf(text), 0) / (sample.items.length || 1);
  const { maxTokens } = plan.settings;
  const { meanReplyTokens } = work;
  return {
    finished: work.finished,
    requests,
    inputTokens: Math.round(requests * meanInput),
    inputBasis: chat ? "by the student's tokenizer" : `at ${CHARACTERS_PER_TOKEN} characters a token`,
    outputTokens: Math.round(requests * Math.min(maxTokens, meanReplyTokens ?? PAPER_REPLY_TOKENS)),
    outputBasis:
      meanReplyTokens !== undefined
        ? "at the mean of this log's replies"
        : "at the mean length of the paper's traces",
    mostOutputTokens: requests * maxTokens,
  };
}
