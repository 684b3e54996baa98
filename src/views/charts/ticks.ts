/** The multiples of a round step from 0 to `most`, no more than `count` steps. */
export function roundTicks(most: number, count: number, least: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / count));
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => most / (factor * power) <= count)!);
  return Array.from({ length: Math.floor(most / step + 1e-9) + 1 }, (_, at) => +(at * step).toFixed(2));
}
