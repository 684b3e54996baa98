/** Puts a pass's keys and values into the cache. */
import type { Body } from './body.ts';
import { type Code, floats, int, shorts, vector } from './instructions.ts';
import { kernel, type Kernel } from './kernel.ts';
import { type CacheShape, headLayout, PAGE_TOKENS } from './kv-cache.ts';
import { largerSize, LEAST_SIZE, roundingFor } from './token-kernels.ts';

/** Where a token goes in the cache, and the cosines and then the sines of its position. */
export const PLACE = { page: 0, slot: 4, cosSin: 16 };
export const placeBytes = (headSize: number): number => PLACE.cosSin + 4 * headSize;

/** Turns a head's floats into integers where they lie, and gives their scale. */
function roundInPlace(body: Body, head: Code, headSize: number): Code {
  const eachFour = (visit: (at: Code) => void): void =>
    body.count(head, int.add(head, 4 * headSize), 16, visit);
  const sizes = body.vector(LEAST_SIZE);
  eachFour((at) => sizes.set(largerSize(sizes, vector.load(at))));
  const { scale, round } = roundingFor(body, sizes);
  eachFour((at) => body.do(vector.store(at, round(vector.load(at)))));
  return scale;
}

function store(
  body: Body,
  shape: CacheShape,
  { key, value }: Record<'key' | 'value', Code>,
  cached: Code,
  slot: Code,
): void {
  const { headSize, valueBytes } = shape;
  const layout = headLayout(shape);
  if (valueBytes === 2) {
    const scales = body.int(int.add(cached, int.mul(slot, 4)));
    body.do(int.store(scales, roundInPlace(body, key, headSize), layout.keyScales));
    body.do(int.store(scales, roundInPlace(body, value, headSize), layout.valueScales));
  }
  const keys = body.int(int.add(cached, int.mul(slot, valueBytes)));
  body.count(key, int.add(key, 4 * headSize), 4, (at) => {
    body.do((valueBytes === 2 ? int.store16 : int.store)(keys, int.load(at)));
    keys.set(int.add(keys, valueBytes * PAGE_TOKENS));
  });
  const values = body.int(int.add(cached, int.mul(slot, valueBytes * headSize)));
  body.count(value, int.add(value, 4 * headSize), 64 / valueBytes, (at) => {
    const stored = valueBytes === 2 ? shorts.narrow(vector.load(at), vector.load(at, 16)) : vector.load(at);
    body.do(vector.store(values, stored, layout.values));
    values.set(int.add(values, 16));
  });
}

/**
 * Scales a token's queries, applies any RoPE, and caches its keys and values. An item is a key head and a
 * token, in that order, since neighbouring tokens' keys share cache lines.
 */
export const rotateAndCache = (
  shape: CacheShape,
  rope: boolean,
): Kernel<'tokens' | 'places' | 'layerOffset' | 'qkv' | 'stride'> =>
  kernel(
    ['tokens', 'places', 'layerOffset', 'qkv', 'stride'],
    (body, item, { tokens, places, layerOffset, qkv, stride }) => {
      const { heads, kvHeads, headSize } = shape;
      const [kvHead, token] = [body.int(int.div(item, tokens)), body.int(int.rem(item, tokens))];
      const [whole, half] = [4 * headSize, 2 * headSize];
      const place = body.int(int.add(places, int.mul(token, placeBytes(headSize))));
      const row = body.int(int.add(qkv, int.mul(token, stride)));
      const headAt = (head: Code): Code => int.add(row, int.mul(head, whole));

      function rotate(head: Code, factor: number): void {
        const scale = body.vector(floats.all(factor));
        body.count(0, half, 16, (pair) => {
          const at = body.int(int.add(headAt(head), pair));
          const [a, b] = [0, half].map((offset) => body.vector(floats.mul(vector.load(at, offset), scale)));
          const [cos, sin] = [0, half].map((offset) =>
            body.vector(
              rope
                ? vector.load(int.add(place, pair), PLACE.cosSin + offset)
                : floats.all(offset === 0 ? 1 : 0),
            ),
          );
          body.do(vector.store(at, floats.sub(floats.mul(a!, cos!), floats.mul(b!, sin!))));
          body.do(vector.store(at, floats.add(floats.mul(b!, cos!), floats.mul(a!, sin!)), half));
        });
      }

      const group = heads / kvHeads;
      body.count(0, group, 1, (member) =>
        rotate(body.int(int.add(int.mul(kvHead, group), member)), headSize ** -0.5),
      );
      const slot = body.int(int.load(place, PLACE.slot));
      rotate(int.add(kvHead, heads), 1);
      const key = body.int(headAt(int.add(kvHead, heads)));
      const cached = body.int(
        int.add(int.load(place, PLACE.page), layerOffset, int.mul(kvHead, headLayout(shape).bytes)),
      );
      store(body, shape, { key, value: body.int(int.add(key, kvHeads * whole)) }, cached, slot);
    },
  );
