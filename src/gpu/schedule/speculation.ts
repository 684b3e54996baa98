/** Guesses a text's next tokens from where its end has stood before. A revised answer mostly copies its draft. */

/**
 * A longer repeat is likelier to go on, and a wrong guess still costs two fifths of a step. With the token that is known,
 * a pass has 2, 4 or 8, which fill the kernels' groups.
 */
const GUESSES = [
  { repeated: 16, count: 7 },
  { repeated: 7, count: 3 },
  { repeated: 4, count: 1 },
];

/** What followed the longest earlier match of the text's end; of equal ones, the latest. */
export function guessNext(ids: readonly number[]): number[] {
  const [last, enough] = [ids.length - 1, GUESSES[0]!.repeated];
  let [longest, end] = [0, 0];
  for (let at = last - 1; at >= 0 && longest < enough; at--) {
    let length = 0;
    while (length < enough && ids[at - length] === ids[last - length]) length++;
    if (length > longest) [longest, end] = [length, at];
  }
  const { count = 0 } = GUESSES.find(({ repeated }) => longest >= repeated) ?? {};
  // A repeat that reaches the end of the text starts over.
  return Array.from({ length: count }, (_, index) => ids[end + 1 + (index % (last - end))]!);
}
