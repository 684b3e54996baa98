import type { LlamaConfig } from '../../models/llama-config.ts';
import { type Code, floats, int, vector } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { headBytes, PAGE_TOKENS } from './pages.ts';

/** Where a token goes in the cache, and the cosines and then the sines of its position. */
export const PLACE = { page: 0, slot: 4, waves: 16 };
export const placeBytes = (headSize: number): number => PLACE.waves + 4 * headSize;

/** Rotates a token's queries and keys, scales the queries, and caches its keys and values. An item is a token. */
export const rotateAndCache = ({
  heads,
  kvHeads,
  headSize,
}: LlamaConfig): Kernel<'places' | 'layerOffset' | 'qkv' | 'stride'> =>
  kernel(['places', 'layerOffset', 'qkv', 'stride'], (body, token, { places, layerOffset, qkv, stride }) => {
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
          body.vector(vector.load(int.add(place, pair), PLACE.waves + offset)),
        );
        body.do(vector.store(at, floats.sub(floats.mul(a!, cos!), floats.mul(b!, sin!))));
        body.do(vector.store(at, floats.add(floats.mul(b!, cos!), floats.mul(a!, sin!)), half));
      });
    }

    body.count(0, heads, 1, (head) => rotate(head, headSize ** -0.5));
    const slot = body.int(int.load(place, PLACE.slot));
    body.count(0, kvHeads, 1, (kvHead) => {
      rotate(int.add(kvHead, heads), 1);
      const key = body.int(headAt(int.add(kvHead, heads)));
      const cached = body.int(
        int.add(int.load(place, PLACE.page), layerOffset, int.mul(kvHead, headBytes(headSize))),
      );
      body.count(0, whole, 4, (at) => {
        const to = int.add(cached, int.mul(at, PAGE_TOKENS), int.mul(slot, 4));
        body.do(int.store(to, int.load(int.add(key, at))));
      });
      body.count(0, whole, 16, (at) => {
        const value = vector.load(int.add(key, at), kvHeads * whole);
        body.do(vector.store(int.add(cached, int.mul(slot, whole), at), value, headBytes(headSize) / 2));
      });
    });
  });
