/** Asks the teacher for each prompt that a log lacks, and appends each trace or reject as it comes. */
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import type { Store } from '../io/store.ts';
import { filterReply, type Rejection } from './filter.ts';
import { isReject, splitOf, type TraceEntry } from './format.ts';
import {
  RefusedPrompt,
  RequestCapReached,
  TransientServerError,
  UnclearRefusal,
} from '../io/chat-server/errors.ts';
import type { ChatServer, Completion } from '../io/chat-server/client.ts';
import type { CodeRunner } from '../grading/code/runner.ts';
import { runJob } from '../core/job.ts';
import { openWorklist, type RetracePlan, type Task } from './worklist.ts';

/** This many prompts in a row without a reply mean that the server is at fault. */
const MOST_FAILURES_IN_A_ROW = 3;
const WARN_AFTER_REJECTS = 20;
/** Replies that are under way are paid for, so a stop waits this long for them. */
const GRACE_MS = 10_000;

export interface RetraceOptions extends Watch {
  concurrency: number;
  runCode?: CodeRunner;
  graceMs?: number;
  onNote?: (note: string) => void;
}

/** `incomplete`: every prompt was tried, and some got no reply. */
export type RetraceEnd = 'finished' | 'incomplete' | 'stopped' | 'capped';

function rejectOf({ question, row, message }: Task, why: Rejection, reply?: Completion): TraceEntry {
  return {
    id: question.id,
    question: message,
    ...why,
    reply: reply?.content ?? '',
    row,
    usage: reply?.usage,
  };
}

export async function makeTraces(
  teacher: ChatServer,
  store: Store,
  path: string,
  plan: RetracePlan,
  { concurrency, runCode, graceMs = GRACE_MS, signal, onProgress, onNote }: RetraceOptions,
): Promise<RetraceEnd> {
  const work = await openWorklist(store, path, plan, onNote);
  const tasks = work.tasks();
  const halt = new AbortController();
  const drops = new Map<AbortSignal, AbortController>();
  const counts = { replies: 0, kept: 0, failuresInARow: 0, leftOpen: 0 };
  let lastFailure = '';
  let isCapped = false;
  let grace: ReturnType<typeof setTimeout> | undefined;

  function windDown(): void {
    halt.abort();
    grace ??= setTimeout(() => drops.forEach((drop) => drop.abort()), graceMs);
  }

  async function filtered(task: Task, reply: Completion): Promise<TraceEntry> {
    const parts = await filterReply(reply, task, { runCode, options: plan.settings.options });
    if ('rejected' in parts) return rejectOf(task, parts, reply);
    if (work.isCopy(parts))
      return rejectOf(
        task,
        { rejected: 'duplicate', detail: 'Another trace has the same three parts.' },
        reply,
      );
    const { question, row, message, sound } = task;
    const split = splitOf(message, plan.settings.validationShare);
    return { id: question.id, question: message, ...parts, sound, split, row, usage: reply.usage };
  }

  /** A failure is held against its prompt only where the server answers others. Else the prompt stays open. */
  function afterFailure(task: Task, error: unknown, repliesBefore: number): TraceEntry | undefined {
    const refused = (detail: string): TraceEntry => rejectOf(task, { rejected: 'request-refused', detail });
    if (error instanceof RefusedPrompt) return refused(error.message);
    if (!(error instanceof TransientServerError || error instanceof UnclearRefusal)) throw error;
    if (error instanceof TransientServerError && error.status === 500 && counts.replies > repliesBefore)
      return refused(error.message);
    if (++counts.failuresInARow >= MOST_FAILURES_IN_A_ROW) throw error;
    if (error instanceof UnclearRefusal && counts.replies > 0 && counts.failuresInARow === 1)
      return refused(error.message);
    counts.leftOpen++;
    lastFailure = error.message;
    return undefined;
  }

  async function entryFor(task: Task, stop: AbortSignal): Promise<TraceEntry | undefined> {
    if (task.isRepeat)
      return rejectOf(task, { rejected: 'duplicate', detail: 'Another row has the same question.' });
    if (!drops.has(stop)) drops.set(stop, new AbortController());
    const repliesBefore = counts.replies;
    let reply: Completion;
    try {
      reply = await teacher.ask(task.request, { stop, drop: drops.get(stop)!.signal });
    } catch (error) {
      return afterFailure(task, error, repliesBefore);
    }
    counts.failuresInARow = 0;
    const replies = ++counts.replies;
    const entry = await filtered(task, reply);
    if (!isReject(entry)) counts.kept++;
    else if (replies === WARN_AFTER_REJECTS && counts.kept === 0)
      onNote?.(
        `The first ${replies} replies were all rejected, the last as ${entry.rejected}: ${entry.detail}`,
      );
    return entry;
  }

  async function step(stop: AbortSignal): Promise<void> {
    try {
      const next = await tasks.next();
      if (next.done)
        throw new UserError('damaged-file', `${plan.source.name} changed while it was being read.`);
      const entry = await entryFor(next.value, stop);
      if (entry) await work.append(entry);
    } catch (error) {
      if (error === stop.reason) throw error;
      isCapped ||= error instanceof RequestCapReached;
      if (error instanceof RequestCapReached) halt.abort();
      else windDown();
      throw error instanceof RequestCapReached ? stop.reason : error;
    }
  }

  // The first prompt goes alone: a bad key then costs one request, and the rest know the server's dialect.
  let first: Promise<void> | undefined;
  async function perform(_: null, stop: AbortSignal): Promise<void> {
    if (!first) return (first = step(stop));
    await first.catch(() => undefined);
    stop.throwIfAborted();
    return step(stop);
  }

  signal?.addEventListener('abort', windDown);
  try {
    signal?.throwIfAborted();
    // The prompts are streamed, so the job gets one placeholder for each.
    const turns = new Array<[null]>(work.open).fill([null]);
    const job = {
      label: 'Asking the teacher',
      concurrency,
      finished: work.finished,
      signal: halt.signal,
      onProgress,
    };
    const { stopped } = await runJob(turns, perform, job);
    if (stopped) return isCapped && !signal?.aborted ? 'capped' : 'stopped';
    if (counts.leftOpen === 0) return 'finished';
    onNote?.(`${counts.leftOpen} of the prompts got no reply. ${lastFailure}`);
    return 'incomplete';
  } finally {
    signal?.removeEventListener('abort', windDown);
    clearTimeout(grace);
    await tasks.return(undefined);
    await work.close();
  }
}
