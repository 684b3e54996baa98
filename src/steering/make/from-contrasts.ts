/** A direction from pairs of contrasting texts. */
import { type Chat, chatIn } from '../../core/chat.ts';
import type { Engine } from '../../core/engine.ts';
import { UserError } from '../../core/errors.ts';
import { formatBytes, type Watch } from '../../core/progress.ts';
import type { Settings } from '../../core/settings.ts';
import { sleep } from '../../io/sleep.ts';
import { checkSteerable } from '../delta.ts';
import { minus } from '../vectors.ts';
import type { Contrast } from './contrasts.ts';
import { type DirectionMethod, directionsAt, firstComponent, RunningMean } from './direction.ts';

/** A component needs every pair's difference at once. */
const MOST_KEPT_BYTES = 1e9;

/** "(A)", whose closing bracket is the same on both sides. CAA reads at the letter. */
const LETTER = /^\([A-Z]\)$/;

export interface ContrastOptions extends Watch {
  layers: readonly number[];
  method?: DirectionMethod;
  pool?: Settings['pool'];
}

/** A text in its context, and the first of the positions that are its own. */
function placed(chat: Chat, text: string, question?: string): { ids: number[]; from: number } {
  if (question === undefined) {
    const ids = (chat.encodeRaw ?? chat.encode)(text);
    // The first token's state is 100 times larger than the rest, and would be all of a mean.
    return { ids, from: Math.min(1, ids.length - 1) };
  }
  const before = chat.prompt([{ role: 'user', content: question }]);
  const reply = text.trim();
  return {
    ids: [...before, ...chat.encode(LETTER.test(reply) ? reply.slice(0, -1) : reply, { before })],
    from: before.length,
  };
}

/** By layer, pointing from the negatives to the positives. */
export async function contrastDirections(
  engine: Engine,
  contrasts: readonly Contrast[],
  { layers, method = 'mean', pool = 'last', signal, onProgress }: ContrastOptions,
): Promise<Map<number, Float32Array>> {
  checkSteerable(engine);
  if (method !== 'mean') {
    const bytes = 4 * contrasts.length * layers.length * engine.info.hiddenSize;
    if (contrasts.length < 2)
      throw new UserError(
        'bad-input',
        'A principal component needs at least 2 pairs. One pair has a mean difference.',
      );
    if (bytes > MOST_KEPT_BYTES)
      throw new UserError(
        'bad-input',
        `A principal component of so many pairs would hold ${formatBytes(bytes)}. Take fewer pairs or layers, or the mean difference.`,
      );
  }
  const chat = chatIn(engine.chat, 'off');
  const statesOf = async (text: string, question?: string): Promise<Float32Array[]> => {
    const { ids, from } = placed(chat, text, question);
    const pooled = await engine.pool({ ids }, [pool === 'last' ? ids.length - 1 : from, ids.length], {
      signal,
    });
    return layers.map((layer) => pooled[layer]![pool]);
  };

  const mean = new RunningMean();
  const kept: Float32Array[][] = [];
  // In turn, so that a text starts from the cache of the one before.
  for (const [done, { question, positive, negative }] of contrasts.entries()) {
    const [ahead, behind] = [await statesOf(positive, question), await statesOf(negative, question)];
    const differences = ahead.map((state, at) => minus(state, behind[at]!));
    if (method === 'mean') mean.add(differences);
    else kept.push(differences);
    onProgress?.({ label: 'Reading the pairs', unit: 'items', done: done + 1, total: contrasts.length });
  }
  if (method === 'mean') return directionsAt(layers, mean.means);

  const components = [];
  for (const at of layers.keys()) {
    // Lets a cancel in.
    await sleep(0, signal);
    components.push(
      firstComponent(
        kept.map((differences) => differences[at]!),
        method,
      ),
    );
    onProgress?.({ label: 'Finding the components', unit: 'items', done: at + 1, total: layers.length });
  }
  return directionsAt(layers, components);
}
