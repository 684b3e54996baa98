/** Rounded to f32, as transformers rounds it. */
export function rotaryAngle(position: number, frequency: number): number {
  return Math.fround(position * Math.fround(frequency));
}
