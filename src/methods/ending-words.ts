import { leadingShare } from '../belief/curve.ts';
import type { Run } from '../core/run.ts';

/** How a method ended a run's thinking, for the page and the command line. */
export function describeEnding({
  phases: [phase],
  signalTokens,
}: Pick<Run, 'phases' | 'signalTokens'>): string {
  const { tokens, thinking, belief = [] } = phase!;
  if (!thinking) return 'The model did not think.';
  const starts = tokens.flatMap(({ forced }, at) => (forced && !tokens[at - 1]?.forced ? at : []));
  const closedAt = thinking.closed && tokens[thinking.tokens - 1]!.forced ? starts.pop() : undefined;
  const waited =
    starts.length > 0 ? `“Wait” was forced ${starts.length === 1 ? 'once' : `${starts.length} times`}. ` : '';
  if (closedAt === undefined)
    return `${waited}${thinking.closed ? `The model closed its thinking itself, after ${thinking.tokens} tokens.` : 'The thinking was never closed.'}`;
  const point = signalTokens ? belief.find(({ at }) => at === closedAt) : undefined;
  const sure = point ? `, where its leading answer had ${(100 * leadingShare(point)).toFixed(1)}%` : '';
  return `${waited}The thinking was closed for the model after ${closedAt} tokens${sure}.`;
}
