/** A belief curve as stacked bands, for the page and for a saved figure. */
import { greatest, pairs } from 'd3-array';
import { type Curve, sharesOf } from './curve.ts';
import type { Answer } from './words.ts';

/**
 * Paul Tol's light scheme, which colour-blind readers can tell apart and dark text is legible on. Its greens come
 * last, since green marks a right grade.
 */
const COLOURS = ['#77aadd', '#ee8866', '#eedd88', '#ffaabb', '#99ddff', '#aaaa00', '#bbcc33', '#44bb99'];
const FURTHER = '#cccccc';
export const ON_ANSWER = '#14161a';

/** Of the answer at this place in a list of them, where a right one is first. */
export const answerColour = (place: number): string => COLOURS[place] ?? FURTHER;

export interface Band extends Answer {
  colour: string;
  /** In tokens, and in probability from the bottom. */
  outline: [x: number, y: number][];
  /** The longest stretch in which it is thick enough for its label. */
  room?: { from: number; to: number; y: number };
}

const LABEL_THICKNESS = 0.24;

/** Leaves out the trial answers that never come, unless they are right. */
export function bandsOf({ points }: Curve, answers: readonly Answer[]): Band[] {
  const shares = points.map(sharesOf);
  const floors = points.map(() => 0);
  return answers.flatMap((answer, place) => {
    if (!answer.isRight && !shares.some((each) => each.has(answer.key))) return [];
    const slices = points.map(({ x }, at) => ({
      x,
      low: floors[at]!,
      high: (floors[at]! += shares[at]!.get(answer.key) ?? 0),
    }));
    const rooms: { from: number; to: number; low: number; high: number }[] = [];
    for (const [a, b] of pairs(slices)) {
      const last = rooms.at(-1);
      const [low, high] = [Math.max(a.low, b.low), Math.min(a.high, b.high)];
      const joined = last?.to === a.x && { low: Math.max(low, last.low), high: Math.min(high, last.high) };
      if (joined && joined.high - joined.low >= LABEL_THICKNESS) Object.assign(last, joined, { to: b.x });
      else if (high - low >= LABEL_THICKNESS) rooms.push({ from: a.x, to: b.x, low, high });
    }
    const room = greatest(rooms, ({ from, to }) => to - from);
    return {
      ...answer,
      colour: answerColour(place),
      outline: [
        ...slices.map(({ x, high }): [number, number] => [x, high]),
        ...slices.map(({ x, low }): [number, number] => [x, low]).reverse(),
      ],
      room: room && { from: room.from, to: room.to, y: (room.low + room.high) / 2 },
    };
  });
}
