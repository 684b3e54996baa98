/** A phase's thinking, as a foldable part above its answer. */
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import type { Phase } from '../../core/run.ts';
import { MARKERS, markersIn, splitThinking } from '../../core/thinking.ts';
import { useDocument } from '../../state/document/store.ts';
import type { Stretch } from './blocks.ts';
import { countTokens } from './format.ts';

type Part = Stretch & { forced?: string };

const withoutOpening = (text: string): string =>
  splitThinking({ text, tokens: [], thinking: { tokens: 0, closed: false } }).thought!.trimStart();

/** What is drawn of a phase: all but the thinking's tags and the blank lines around them. */
export function partsOf({ tokens, forced, thinking }: Phase): { thought?: Part; answer: Part } {
  if (!thinking) return { answer: { from: 0, to: tokens.length, forced } };
  const thought = {
    from: 0,
    to: thinking.tokens - Number(thinking.closed),
    forced: withoutOpening(forced ?? ''),
  };
  const answer = { from: thinking.tokens, to: tokens.length };
  const isBlank = (at: number): boolean => tokens[at]!.text.trim() === '';
  thought.to = Math.max(0, Math.min(thought.to, tokens.length));
  while (!thought.forced && thought.from < thought.to && !withoutOpening(tokens[thought.from]!.text))
    thought.from++;
  while (thought.from < thought.to && isBlank(thought.to - 1)) thought.to--;
  while (answer.from < answer.to && isBlank(answer.from)) answer.from++;
  return { thought, answer };
}

/** What diffs and previews show of a phase. */
export function answerText(phase: Phase): string {
  return phase.thinking ? splitThinking(phase).answer.trimStart() : phase.text;
}

/** The model's own markers in a phase's thinking. */
export function useMarkers({ tokens, thinking }: Phase): ReturnType<typeof markersIn> {
  const count = thinking?.tokens ?? 0;
  return useMemo(() => markersIn(tokens.slice(0, count)), [tokens, count]);
}

/** Why a thinking that is over was never closed. A halted one is not over: a second thought follows it. */
const UNCLOSED: Record<Phase['end'], string | undefined> = {
  stop: 'The thinking was never closed, so this reply gives no answer.',
  length: 'The thinking ran into the token limit and was never closed, so this reply gives no answer.',
  loop: 'The thinking was stopped in a loop and never closed, so this reply gives no answer.',
  halted: undefined,
};

interface Props {
  phase: Phase;
  /** False while more may come, and for a run that was stopped. */
  ended: boolean;
  /** Moves to a marker. It is handed that marker's tokens, in their order. */
  onSeek: (indices: number[]) => void;
  /** Stands in for the children while they are folded away. */
  folded?: ReactNode;
  children: ReactNode;
}

export function ThinkingFold({ phase, ended, onSeek, folded, children }: Props): ReactNode {
  // A fold holds for the runs that the sliders bring, but the next link opens unfolded.
  const link = useDocument(({ opening }) => opening?.link);
  const [fold, setFold] = useState<{ link: typeof link }>();
  const open = !fold || fold.link !== link;
  const markers = useMarkers(phase);
  const { tokens, closed } = phase.thinking!;
  const { from, to, forced } = partsOf(phase).thought!;
  if (closed && from === to && !forced)
    return <p className="thinking hint">The model left its thinking empty.</p>;

  const unclosed = !closed && ended && UNCLOSED[phase.end];
  return (
    <div className="thinking">
      <div className="thinking-head">
        <button
          type="button"
          className="thinking-toggle"
          aria-expanded={open}
          onClick={() => setFold(open ? { link } : undefined)}
        >
          <ChevronRight aria-hidden />
          Thinking <span className="hint number">{countTokens(tokens)}</span>
        </button>
        {MARKERS.map((name) => {
          const indices = markers.filter(({ marker }) => marker === name).map((marker) => marker.from);
          const word = name[0]!.toUpperCase() + name.slice(1);
          const seek = (): void => {
            setFold(undefined);
            onSeek(indices);
          };
          return (
            indices.length > 0 && (
              <button
                key={name}
                type="button"
                className="marker-count number"
                title={`Go to the model’s next “${word}”`}
                onClick={seek}
              >
                {word} ×{indices.length}
              </button>
            )
          );
        })}
      </div>
      {open ? children : folded}
      {unclosed && <p className="hint thinking-unclosed">{unclosed}</p>}
    </div>
  );
}

/** The first of `indices` after `index`, and the very first again after the last. */
export const nextAfter = (indices: number[], index = -1): number =>
  indices.find((at) => at > index) ?? indices[0]!;
