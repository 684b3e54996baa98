/** What the rest of a job would take, without a request. */
import type { Chat } from '../core/chat.ts';
import type { Store } from '../io/store.ts';
import { reservoir } from './reservoir.ts';
import { openWorklist, type RetracePlan } from './worklist.ts';

/** Draft, critique and refined answer in the paper's Table 1. */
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
