import { type ComponentProps, type PointerEvent, type ReactNode, useState } from 'react';
import { create } from 'zustand';
import type { Phase } from '../../core/run.ts';
import type { Stretch } from '../runs/blocks.ts';
import { useLit } from '../runs/lit.ts';
import { type Marks, Passage } from '../runs/Passage.tsx';
import { PICKING_KEYS, useTokenKeys } from '../runs/Replies.tsx';
import { TextBox } from '../runs/TextBox.tsx';
import { nextAfter, partsOf, ThinkingFold } from '../runs/thinking.tsx';

/**
 * The draft's token under the pointer or the arrow keys, which links text, curve and alternatives.
 * The text scrolls to it, unless it is `inText`, where the pointer is on it already.
 */
export const usePointed = create<{ index?: number; inText?: boolean }>(() => ({}));

export function pointAt(index: number | undefined, inText = false): void {
  if (usePointed.getState().index !== index) usePointed.setState({ index, inText });
}

function pointInText({ target }: PointerEvent): void {
  const index = (target as HTMLElement).closest<HTMLElement>('[data-index]')?.dataset.index;
  if (index !== undefined) pointAt(Number(index), true);
}

/** The tokens that a folded thinking still shows, before and after the one that matters. */
const GLIMPSE = { before: 10, after: 8 };

const within = ({ from, to }: Stretch, index: number): number => Math.max(from, Math.min(to - 1, index));

interface Props {
  phase: Phase;
  window: number;
  firedAt: number | null;
  /** The tokens after these many are ghost text. */
  kept: number;
  streaming: boolean;
  ended: boolean;
}

export function DraftText({ phase, window, firedAt, kept, streaming, ended }: Props): ReactNode {
  const { tokens, thinking } = phase;
  const { thought, answer } = partsOf(phase);
  const isThinking = thinking?.closed === false;
  // A tag or a blank line that is not drawn hands its mark to the nearest word.
  const drawn = (index: number): number => within(thought && index < answer.from ? thought : answer, index);
  const { index: pointed, inText } = usePointed();
  const marks: Marks = {
    ...(firedAt !== null && {
      windowFrom: Math.min(firedAt - window + 1, drawn(firedAt)),
      firedAt: drawn(firedAt),
    }),
    ghostFrom: kept < tokens.length ? kept : undefined,
    pointed: pointed === undefined ? undefined : drawn(pointed),
  };

  // The text goes to whichever moved last, the halt or the pointer, and stays there when the pointer leaves.
  const target = useLit(tokens).litFrom ?? (inText ? undefined : marks.pointed);
  const [last, setLast] = useState({ firedAt, target, sought: marks.firedAt });
  if (last.firedAt !== firedAt) setLast({ firedAt, target, sought: marks.firedAt });
  else if (last.target !== target) setLast({ firedAt, target, sought: target ?? last.sought });
  const { sought } = last;

  const step = useTokenKeys(tokens, pointed ?? firedAt ?? undefined, pointAt);
  const box = (name: string): ComponentProps<'div'> => ({
    className: 'draft-text',
    'aria-label': `${name}. ${PICKING_KEYS}`,
    onPointerOver: pointInText,
    onPointerLeave: ({ pointerType }) => pointerType === 'mouse' && pointAt(undefined),
    onKeyDown: step,
    onBlur: () => pointAt(undefined),
  });
  const follows = streaming && firedAt === null;

  const glimpse = (part: Stretch): ReactNode => {
    const centre =
      [marks.pointed, marks.firedAt].find((at) => at !== undefined && at < part.to) ??
      (streaming ? part.to : part.from);
    const [from, to] = [
      Math.max(part.from, centre - GLIMPSE.before),
      Math.min(part.to, centre + GLIMPSE.after),
    ];
    return (
      <div
        className={`thinking-glimpse ${from > part.from ? 'cut-before' : ''} ${to < part.to ? 'cut-after' : ''}`}
      >
        <Passage {...{ tokens, marks, from, to }} isThinking />
      </div>
    );
  };
  return (
    <>
      {thought && (
        <ThinkingFold
          {...{ phase, ended }}
          folded={glimpse(thought)}
          onSeek={(indices) => pointAt(nextAfter(indices, sought))}
        >
          <TextBox {...box('The draft’s thinking')} sought={sought} follows={follows && isThinking}>
            <Passage
              {...{ tokens, marks, sought, ...thought }}
              isThinking
              streaming={streaming && isThinking}
            />
          </TextBox>
        </ThinkingFold>
      )}
      {!isThinking && (
        <TextBox {...box('Draft text')} {...{ sought, follows }}>
          <Passage {...{ tokens, marks, sought, streaming, ...answer }} />
        </TextBox>
      )}
    </>
  );
}
