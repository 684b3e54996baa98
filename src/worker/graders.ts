/** What grades programs and continuations in the browser. */
import { type Remote, wrap } from 'comlink';
import { unlessAborted, type Watch } from '../core/progress.ts';
import { toxicityScorer } from '../gpu/bert/toxicity.ts';
import type { CodeRunner, Verdict } from '../grading/code/runner.ts';
import { DEFAULT_CLASSIFIER } from '../models/bert-checkpoint.ts';
import { encoderBytes, openEncoder } from './encoders.ts';
import { errorOf, type Failure } from './job.ts';

/** Python's sandbox is a frame, which only the page can make. It serves this on a broadcast channel. */
export type CodeService = (program: string) => Promise<{ verdict: Verdict } | { failure: Failure }>;

/** Kept for the worker's life: comlink writes to the channel of a proxy that is collected, even a closed one. */
let remote: Remote<CodeService> | undefined;

export function pageCodeRunner(channel: string): CodeRunner {
  const service = (remote ??= wrap<CodeService>(new BroadcastChannel(channel)));
  return async (program, signal) => {
    signal?.throwIfAborted();
    const reply = await unlessAborted<Awaited<ReturnType<CodeService>>>(service(program), signal);
    if ('failure' in reply) throw errorOf(reply.failure);
    return reply.verdict;
  };
}

// A grader stays in f32 whatever the precision of the model that it grades.
const CLASSIFIER = { name: DEFAULT_CLASSIFIER, weights: 'f32' } as const;

export function classifierBytes(signal: AbortSignal): Promise<number> {
  return encoderBytes(CLASSIFIER, signal);
}

export async function openToxicity(watch: Required<Watch>): Promise<(text: string) => Promise<number>> {
  return toxicityScorer(await openEncoder(CLASSIFIER, watch));
}
