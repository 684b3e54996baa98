/** The f32 model's distributions, from our engine, which the parity tests hold to PyTorch's. */
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { range } from 'd3-array';
import { openEngine } from '../src/lab/node-models.ts';
import { countingIds } from '../src/benchmark/measure.ts';
import { bytesOf } from '../src/models/packing.ts';
import { folderOf, kept } from './cache.ts';
import { CONTEXT } from './comparison.ts';
import { meanKl, prefixesOf, type Text } from './kl.ts';

const QUESTION = 'Why do some lakes freeze in winter while the sea nearby does not? Explain in detail.';
const ANSWER_TOKENS = 96;

/** For wllama, which takes no ids. */
export interface Spelled {
  prompt: string;
  prefixes: string[];
  /** The tokens that hold part of a character. */
  fragments: number[];
}

export interface Reference {
  text: Text;
  /** The prompt of a peer's timed decoding. It is a count, as ours is. */
  prompt: number[];
  spelled: Spelled;
  /** What opens a second assistant turn. */
  nextTurn: number[];
}

const exactFile = (model: string): string => path.join(folderOf(model), 'exact.f32');

export function referenceOf(model: string): Promise<Reference> {
  return kept(model, 'reference', async () => {
    console.error("Recording the f32 model's distributions.");
    const engine = await openEngine({ model, weights: 'f32', backend: 'cpu' });
    try {
      const { chat } = engine;
      const ids = chat.prompt([{ role: 'user', content: QUESTION }]);
      const from = ids.length - 1;
      for await (const { id } of engine.generate({ ids: [...ids] }, { maxTokens: ANSWER_TOKENS }))
        ids.push(id);
      ids.pop();
      const rows = await engine.distributions({ ids }, from);
      writeFileSync(exactFile(model), Buffer.concat(rows.map(bytesOf)));
      const text = { ids, from };
      const prompt = countingIds(engine, CONTEXT);
      const spelled = {
        prompt: chat.decode(prompt),
        prefixes: prefixesOf(text).map((each) => chat.decode(each)),
        fragments: range(engine.info.vocabSize).filter((id) => chat.decode([id]).includes('\uFFFD')),
      };
      return { text, prompt, spelled, nextTurn: chat.nextTurn() };
    } finally {
      await engine.dispose();
    }
  });
}

export function exactOf(model: string): Float32Array {
  return new Float32Array(new Uint8Array(readFileSync(exactFile(model))).buffer);
}

/** Never kept, since our engine changes. It also prepares the weights, so that no timed run has to. */
export async function companionKl(model: string): Promise<number> {
  const { ids, from } = (await referenceOf(model)).text;
  const engine = await openEngine({ model, weights: 'q8' });
  try {
    return meanKl(exactOf(model), await engine.distributions({ ids }, from));
  } finally {
    await engine.dispose();
  }
}
