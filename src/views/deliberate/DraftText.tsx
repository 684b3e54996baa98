import {
  type KeyboardEvent,
  memo,
  type PointerEvent,
  type ReactNode,
  useLayoutEffect,
  useState,
} from 'react';
import { create } from 'zustand';
import type { RunToken } from '../../core/run.ts';
import { TokenText, useSignal } from '../runs/heat.tsx';

/** The draft's token under the pointer or the arrow keys, which links text, curve and alternatives. */
export const usePointed = create<{ index?: number }>(() => ({}));

export function pointAt(index: number | undefined): void {
  if (usePointed.getState().index !== index) usePointed.setState({ index });
}

interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

function measure(text: HTMLElement, from: number, to: number): Box[] {
  const origin = text.getBoundingClientRect();
  const lines = new Map<number, Box>();
  for (let index = from; index <= to; index++) {
    for (const rect of text.children[index]?.getClientRects() ?? []) {
      const top = Math.round(rect.top - origin.top);
      const left = rect.left - origin.left;
      const line = lines.get(top) ?? { left, top, width: 0, height: rect.height };
      lines.set(top, { ...line, width: left + rect.width - line.left });
    }
  }
  return [...lines.values()];
}

/** Where the tokens `from` to `to`, which are children of `text`, lie in it: one box for each line. */
function useTokenBoxes(text: HTMLElement | null, tokens: unknown, from: number, to: number): Box[] {
  const [boxes, setBoxes] = useState<Box[]>([]);
  useLayoutEffect(() => {
    if (!text) return;
    const update = (): void => setBoxes(measure(text, from, to));
    update();
    const observer = new ResizeObserver(update);
    observer.observe(text);
    document.fonts.addEventListener('loadingdone', update);
    return () => {
      observer.disconnect();
      document.fonts.removeEventListener('loadingdone', update);
    };
  }, [text, tokens, from, to]);
  return boxes;
}

interface TokensProps {
  tokens: RunToken[];
}

const Tokens = memo(function Tokens({ tokens }: TokensProps): ReactNode {
  const signal = useSignal();
  return tokens.map((token, index) => (
    <span key={index} data-index={index}>
      <TokenText {...{ token, signal }} />
    </span>
  ));
});

function PointedMark({ text, tokens }: { text: HTMLElement | null; tokens: RunToken[] }): ReactNode {
  const { index = -1 } = usePointed();
  const box = useTokenBoxes(text, tokens, index, index).at(-1);
  return box && <div className="mark pointed" data-index={index} style={box} />;
}

/** The rest of this box's line, and every line below it. */
function areaAfter({ left, top, width, height }: Box): string {
  const [x, y, below] = [`${left + width}px`, `${top - 1}px`, `${top + height + 1}px`];
  return `polygon(${x} ${y}, 100% ${y}, 100% 100%, 0 100%, 0 ${below}, ${x} ${below})`;
}

interface Props extends TokensProps {
  window: number;
  firedAt: number | null;
  /** The tokens after these many are ghost text. */
  kept: number;
  streaming: boolean;
}

/**
 * Restyling one token of a thousand lays out and paints them all. So the text never changes with τ:
 * the marks lie over it, and the ghost is a grey copy that is clipped to what follows the halt.
 */
export function DraftText({ tokens, window, firedAt, kept, streaming }: Props): ReactNode {
  const [text, setText] = useState<HTMLElement | null>(null);
  const last = firedAt ?? -1;
  const lines = useTokenBoxes(text, tokens, Math.max(0, last - window + 1), last);
  const halt = kept < tokens.length ? lines.at(-1) : undefined;

  const point = ({ target }: PointerEvent): void => {
    const index = (target as HTMLElement).closest<HTMLElement>('[data-index]')?.dataset.index;
    if (index !== undefined) pointAt(Number(index));
  };
  const step = (event: KeyboardEvent): void => {
    const end = tokens.length - 1;
    const from = usePointed.getState().index ?? firedAt ?? 0;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: end }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(end, to));
    pointAt(index);
    text?.children[index]?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <div
      className="draft-text"
      role="group"
      aria-label="Draft text. The left and right arrow keys step through its tokens."
      tabIndex={0}
      onPointerOver={point}
      onPointerLeave={({ pointerType }) => pointerType === 'mouse' && pointAt(undefined)}
      onKeyDown={step}
      onBlur={() => pointAt(undefined)}
    >
      <div className="draft-layers">
        <p ref={setText} className={`prose ${streaming ? 'streaming' : ''}`}>
          <Tokens tokens={tokens} />
        </p>
        <p className="ghost" inert style={{ clipPath: halt ? areaAfter(halt) : 'inset(50%)' }}>
          <Tokens tokens={tokens} />
        </p>
        <div className="marks">
          {lines.map((box, line) => (
            <div
              key={line}
              className={`mark in-window ${line === lines.length - 1 ? 'fired' : ''}`}
              style={box}
            />
          ))}
          <PointedMark {...{ text, tokens }} />
        </div>
      </div>
    </div>
  );
}
