import { type KeyboardEvent, memo, type PointerEvent, type ReactNode } from 'react';
import type { RunToken } from '../../core/run.ts';
import type { Signal } from '../../core/settings.ts';
import { TokenText } from '../runs/TokenText.tsx';
import { pointAt, usePointed } from './pointed.ts';

/** Tokens are drawn in blocks, so that moving τ or the pointer redraws only the blocks that change. */
const BLOCK = 32;

interface BlockProps {
  tokens: RunToken[];
  signal: Signal;
  start: number;
  /** These three are clamped to just outside the block, which keeps them equal while they are far away. */
  windowFrom: number;
  firedAt: number;
  ghostFrom: number;
}

const Block = memo(function Block({
  tokens,
  signal,
  start,
  windowFrom,
  firedAt,
  ghostFrom,
}: BlockProps): ReactNode {
  const pointed = usePointed(({ index = -1 }) => (index >= start && index < start + BLOCK ? index : -1));
  return tokens.slice(start, start + BLOCK).map((token, offset) => {
    const index = start + offset;
    const classes = [
      index >= ghostFrom && 'ghost',
      index >= windowFrom && index <= firedAt && 'in-window',
      index === firedAt && 'fired',
      index === pointed && 'pointed',
    ];
    return (
      <span key={index} data-index={index} className={classes.filter(Boolean).join(' ')}>
        <TokenText {...{ token, signal }} />
      </span>
    );
  });
});

interface Props {
  tokens: RunToken[];
  signal: Signal;
  window: number;
  firedAt: number | null;
  /** The tokens after these many are ghost text. */
  kept: number;
  streaming: boolean;
}

export function DraftText({ tokens, signal, window, firedAt, kept, streaming }: Props): ReactNode {
  const point = ({ target }: PointerEvent): void => {
    const index = (target as HTMLElement).closest<HTMLElement>('[data-index]')?.dataset.index;
    if (index !== undefined) pointAt(Number(index));
  };
  const step = (event: KeyboardEvent): void => {
    const last = tokens.length - 1;
    const from = usePointed.getState().index ?? firedAt ?? 0;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pointAt(Math.max(0, Math.min(last, to)));
  };
  const fired = firedAt ?? -Infinity;
  return (
    <div
      className={`prose draft-text ${streaming ? 'streaming' : ''}`}
      role="group"
      aria-label="Draft text. The left and right arrow keys step through its tokens."
      tabIndex={0}
      onPointerOver={point}
      onPointerLeave={({ pointerType }) => pointerType === 'mouse' && pointAt(undefined)}
      onKeyDown={step}
      onBlur={() => pointAt(undefined)}
    >
      {Array.from({ length: Math.ceil(tokens.length / BLOCK) }, (_, block) => {
        const start = block * BLOCK;
        const near = (index: number): number => Math.max(start - 1, Math.min(start + BLOCK, index));
        const touched = fired >= start && fired - window < start + BLOCK;
        return (
          <Block
            key={block}
            {...{ tokens, signal, start }}
            windowFrom={touched ? near(fired - window + 1) : -1}
            firedAt={touched ? near(fired) : -1}
            ghostFrom={near(kept)}
          />
        );
      })}
    </div>
  );
}
