/** A stretch of a phase's tokens as text. Of a long one, only the blocks in sight have an element for each token. */
import { memo, type MouseEvent, type ReactNode, use, useEffect, useMemo, useRef, useState } from 'react';
import type { RunToken } from '../../core/run.ts';
import { markersIn } from '../../core/thinking.ts';
import { blocksOf, type Stretch } from './blocks.ts';
import { formatPercent, tokenLabel } from './format.ts';
import { heatStep, type Signal, signalValue, useSignal } from './heat.tsx';
import { type Lit, useLit } from './lit.ts';
import { PickToken } from './Replies.tsx';

/** Up to this many tokens, a passage is drawn in full wherever it is. */
const SHORT = 256;

/** What a gate and the pointer mark in a draft. Each is a token's index. */
export interface Marks {
  /** The window that fired ends with `firedAt`. */
  windowFrom?: number;
  firedAt?: number;
  ghostFrom?: number;
  /** The tokens before this one are a branch's parent's. */
  keptTo?: number;
  pointed?: number;
}

function describe(token: RunToken, signal: Signal): string {
  const likeliest = (token.top ?? []).map(
    ({ text, logp }) => `${tokenLabel(text)}  ${formatPercent(Math.exp(logp))}`,
  );
  return [`${signal.name} ${signalValue(token, signal).toFixed(2)}`, ...likeliest].join('\n');
}

interface TokenProps {
  token: RunToken;
  index: number;
  signal: Signal;
  classes: string;
  titled: boolean;
  /** Colours it in place of its signal. */
  shift?: number;
}

/** In nats, the shifts from which a token takes each deeper colour. */
const SHIFT_STEPS = [0.1, 0.4, 1, 2];

function shiftClass(shift: number): string {
  const step = SHIFT_STEPS.findLastIndex((least) => Math.abs(shift) >= least) + 1;
  return step === 0 ? '' : `shift-${shift > 0 ? 'up' : 'down'}-${step}`;
}

/** The space before a word stays plain, or its colour would hang off a line's end. */
const Token = memo(function Token({ token, index, signal, classes, titled, shift }: TokenProps): ReactNode {
  const word = token.text.trimStart() || token.text;
  const [look, title] = token.forced
    ? ['forced', 'Forced text']
    : shift === undefined
      ? [`heat-${heatStep(token, signal)}`, titled ? describe(token, signal) : undefined]
      : [shiftClass(shift), `${shift.toFixed(2)} nats under Δ`];
  return (
    <span data-index={index} className={classes || undefined}>
      {token.text.slice(0, token.text.length - word.length)}
      <span className={`token ${look}`} title={title}>
        {word}
      </span>
    </span>
  );
});

interface BlockProps extends Stretch, Marks, Lit {
  shifts?: number[];
  tokens: RunToken[];
  forced?: string;
  /** Whether its tokens are drawn even while it is out of sight. */
  detailed: boolean;
  isThinking: boolean;
  titled: boolean;
  streaming: boolean;
}

/** The list of tokens is a new one whenever it grows, but the tokens in it are not. */
function isSameBlock(a: BlockProps, b: BlockProps): boolean {
  const names = Object.keys({ ...a, ...b }) as (keyof BlockProps)[];
  return (
    names.every((name) => name === 'tokens' || a[name] === b[name]) &&
    a.tokens[a.from] === b.tokens[a.from] &&
    a.tokens[a.to - 1] === b.tokens[a.to - 1]
  );
}

const Block = memo(function Block(props: BlockProps): ReactNode {
  const { from, to, forced, titled, windowFrom = to, firedAt = -1, ghostFrom = to, pointed } = props;
  const { keptTo = 0, litFrom = to, litTo = 0, movedFrom = to, movedTo = 0, shifts } = props;
  const signal = useSignal();
  const element = useRef<HTMLSpanElement>(null);
  const [inSight, setInSight] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setInSight(entries.at(-1)!.isIntersecting), {
      root: element.current!.closest('.text-box'),
      rootMargin: '40% 0px',
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);

  const tokens = props.tokens.slice(from, to);
  const detailed = props.detailed || inSight;
  const markers = detailed && props.isThinking ? markersIn(tokens) : [];
  const classesAt = (index: number): string =>
    [
      markers.some((marker) => from + marker.from <= index && index < from + marker.to) && 'marker',
      windowFrom <= index && index <= firedAt && 'in-window',
      index === firedAt && 'fired',
      (index >= ghostFrom || index < keptTo) && 'ghost',
      litFrom <= index && index < litTo && 'lit',
      movedFrom <= index && index < movedTo && 'moved',
      index === pointed && 'pointed',
    ]
      .filter(Boolean)
      .join(' ');
  return (
    <span ref={element} className={`block ${props.streaming ? 'streaming' : ''}`}>
      {forced && (
        <span className="forced" title="Forced text">
          {forced}
        </span>
      )}
      {detailed ? (
        tokens.map((token, at) => (
          <Token
            key={at}
            {...{ token, signal, titled }}
            index={from + at}
            classes={classesAt(from + at)}
            shift={shifts && (shifts[from + at] ?? 0)}
          />
        ))
      ) : (
        <span className={ghostFrom <= from ? 'ghost' : undefined}>
          {tokens.map(({ text }) => text).join('')}
        </span>
      )}
    </span>
  );
}, isSameBlock);

/** The marks as one block sees them, so that they change only when they do so inside it. */
function marksIn(
  { from, to }: Stretch,
  { windowFrom = to, firedAt = -1, ghostFrom = to, pointed = -1, keptTo = 0 }: Marks,
  { litFrom = to, litTo = 0, movedFrom = to, movedTo = 0 }: Lit,
): Marks & Lit {
  return {
    ...(keptTo > from && { keptTo }),
    ...(litFrom < to && litTo > from && { litFrom, litTo }),
    ...(movedFrom < to && movedTo > from && { movedFrom, movedTo }),
    ...(windowFrom < to && firedAt >= from && { windowFrom, firedAt }),
    ...(ghostFrom < to && { ghostFrom: Math.max(from, ghostFrom) }),
    ...(from <= pointed && pointed < to && { pointed }),
  };
}

interface Props extends Stretch {
  tokens: RunToken[];
  /** Stands before the tokens. */
  forced?: string;
  /** The model's own markers are marked only in its thinking. */
  isThinking?: boolean;
  streaming?: boolean;
  /** A draft's. Its tokens have no tooltips, since its card shows the alternatives. */
  marks?: Marks;
  /** A token that must have an element, to be scrolled to. */
  sought?: number;
  /** How much Δ raises each token's log-probability, which then colours it. */
  shifts?: number[];
}

export function Passage({
  tokens,
  from,
  to,
  forced,
  isThinking = false,
  streaming = false,
  marks,
  sought = -1,
  shifts,
}: Props): ReactNode {
  const lit = useLit(shifts ? [] : tokens);
  const pick = use(PickToken);
  const click = ({ target }: MouseEvent): void => {
    const index = (target as HTMLElement).closest<HTMLElement>('[data-index]')?.dataset.index;
    // A drag that selects text is no click on a token.
    if (index && getSelection()?.isCollapsed) pick?.(tokens[Number(index)]!, Number(index));
  };
  const blocks = useMemo(
    () => (from < to ? blocksOf(tokens, { from, to }) : [{ from, to }]),
    [tokens, from, to],
  );
  return (
    <p className={`prose ${pick && !streaming ? 'pickable' : ''}`} onClick={click}>
      {blocks.map((block, at) => {
        const own = marksIn(block, marks ?? { pointed: lit.litFrom === sought ? -1 : sought }, lit);
        const isLast = at === blocks.length - 1;
        const isSought = block.from <= sought && sought < block.to;
        return (
          <Block
            key={at}
            {...{ tokens, isThinking, shifts, ...block, ...own }}
            forced={at === 0 ? forced : undefined}
            detailed={to - from <= SHORT || isSought || own.firedAt !== undefined || (streaming && isLast)}
            titled={!marks}
            streaming={streaming && isLast}
          />
        );
      })}
    </p>
  );
}
