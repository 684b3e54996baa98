/**
 * Guesses a text's next tokens from where its end has stood before. A revised answer mostly copies its draft. How many
 * are guessed depends on timings, and the tokens that come out do not.
 */
import { median } from 'd3-array';

const MOST_GUESSES = 7;
/** A repeat of this length is as good as any longer. */
const LONG_REPEAT = 16;

/** The longest earlier match of the text's end, and where it ends; of equal ones, the latest. */
function longestRepeat(ids: readonly number[]): { length: number; end: number } {
  const last = ids.length - 1;
  const found = { length: 0, end: 0 };
  for (let end = last - 1; end >= 0 && found.length < LONG_REPEAT; end--) {
    let length = 0;
    while (length < LONG_REPEAT && ids[end - length] === ids[last - length]) length++;
    if (length > found.length) [found.length, found.end] = [length, end];
  }
  return found;
}

/** How often a repeat of this length goes on for one more token, as fitted to SmolLM3's answers. */
function chanceAfter(length: number): number {
  if (length >= LONG_REPEAT) return 0.95;
  return length === 1 ? 0.2 : length / (length + 2);
}

/** The tokens that follow with more than `leastChance`. */
export function guessNext(ids: readonly number[], leastChance: number): number[] {
  const { length, end } = longestRepeat(ids);
  const guesses: number[] = [];
  for (let chance = chanceAfter(length); chance > leastChance && guesses.length < MOST_GUESSES;) {
    // A repeat that reaches the end of the text starts over.
    guesses.push(ids[end + 1 + (guesses.length % (ids.length - 1 - end))]!);
    chance *= chanceAfter(length + guesses.length);
  }
  return guesses;
}

/** Until it is measured, and at the least and the most. The most still lets a long repeat be timed. */
const COST = { assumed: 0.3, least: 0.06, most: 0.6 };
/** A pass's later guesses cost more than its first, and a token that is guessed right saves less than a whole step. */
const MARGIN = 1.5;
const TIMINGS_KEPT = 9;

function keep(timings: number[], timing: number): void {
  if (timings.push(timing) > TIMINGS_KEPT) timings.shift();
}

/** What a guess adds to a pass, as a share of a step. That runs from a tenth, where a step waits for memory, to a half. */
export class GuessCost {
  private readonly stepTimes: number[] = [];
  private readonly costs = [COST.assumed, COST.assumed];

  /** The chance from which a guess pays. */
  get leastChance(): number {
    return MARGIN * Math.min(COST.most, Math.max(COST.least, median(this.costs)!));
  }

  /** Notes how long a lone text's pass took. */
  note(guesses: number, milliseconds: number): void {
    const step = median(this.stepTimes);
    if (guesses === 0) keep(this.stepTimes, milliseconds);
    else if (step) keep(this.costs, (milliseconds / step - 1) / guesses);
  }
}
