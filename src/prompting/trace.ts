import type { Chat } from '../core/chat.ts';

/** Plain text, each encoded alone, in the order of a trace's parts. */
const TRACE_MARKERS = ['[THOUGHT]', '[CRITIQUE]', '[ANSWER]'] as const;

/** The label that PyTorch's cross-entropy ignores. */
export const NO_LOSS = -100;

export interface TracePart {
  ids: readonly number[];
  /** The part was stopped from outside, so its end token is no example of where to stop. */
  halted?: boolean;
}

export interface TraceLayout {
  ids: number[];
  /** Aligned with `ids`, not shifted. */
  labels: number[];
  /** Where each given part lies, with its marker and end token: from, and up to but not including. */
  spans: [number, number][];
}

/**
 * The trained protocol, for inference and training alike: the chat prompt, then marker, text and end
 * token for each part. With fewer than three parts, it ends in the marker of the next.
 */
export function layOutTrace(
  chat: Pick<Chat, 'encode' | 'endOfTurn'>,
  prompt: readonly number[],
  parts: readonly TracePart[],
): TraceLayout {
  let ids = [...prompt];
  let labels = prompt.map(() => NO_LOSS);
  const spans: TraceLayout['spans'] = [];
  for (const [index, marker] of TRACE_MARKERS.slice(0, parts.length + 1).entries()) {
    const part = parts[index];
    const from = ids.length;
    const body = [...chat.encode(marker, { before: ids }), ...(part?.ids ?? [])];
    ids = ids.concat(body, part ? chat.endOfTurn : []);
    labels = labels.concat(body, part ? (part.halted ? NO_LOSS : chat.endOfTurn) : []);
    if (part) spans.push([from, ids.length]);
  }
  return { ids, labels, spans };
}
