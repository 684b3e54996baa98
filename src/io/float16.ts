/** Float16 for whole models: @petamoriken/float16 takes a microsecond a value, which adds up to minutes. */

/** The value of each float16, indexed by its bits. */
export const FLOAT16_VALUES = new Float32Array(1 << 16).map((_, bits) => {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size =
    exponent === 31
      ? fraction
        ? NaN
        : Infinity
      : (fraction + (exponent && 1024)) * 2 ** (Math.max(1, exponent) - 25);
  return bits >> 15 ? -size : size;
});

const float32 = new Float32Array(1);
const float32Bits = new Uint32Array(float32.buffer);
const INFINITY = 31 << 10;

/** The bits of the float16 nearest to a finite float32, the even one in a tie. */
export function toFloat16Bits(value: number): number {
  float32[0] = value;
  const bits = float32Bits[0]!;
  const exponent = ((bits >> 23) & 255) - 112;
  const dropped = exponent > 0 ? 13 : Math.min(25, 14 - exponent);
  const digits = (bits & 0x7fffff) | 0x800000;
  const rounded = (digits + (1 << (dropped - 1)) - 1 + ((digits >> dropped) & 1)) >> dropped;
  return ((bits >>> 31) << 15) | Math.min(INFINITY, (Math.max(0, exponent - 1) << 10) + rounded);
}
