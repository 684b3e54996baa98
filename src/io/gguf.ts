import { gguf, type GGUFParseOutput } from '@huggingface/gguf';
import { messageOf, UserError } from '../core/errors.ts';
import { describeImpostor } from './safetensors.ts';
import { type ByteSource, checkRange } from './source.ts';

export const startsAsGguf = (bytes: Uint8Array): boolean =>
  new TextDecoder().decode(bytes.subarray(0, 4)) === 'GGUF';

/** Reads the header alone. The parser refuses one of over 50 MB. */
export async function readGgufHeader(source: ByteSource): Promise<GGUFParseOutput> {
  const start = await source.read(0, Math.min(source.size, 16));
  if (!startsAsGguf(start)) {
    throw new UserError('damaged-file', `${source.name} is not a GGUF file${describeImpostor(start)}.`);
  }
  // The parser reads only through `fetch`, a chunk ahead, and takes what lies past the end for zeros.
  const fromSource: typeof fetch = async (_url, init) => {
    const [from, to] = new Headers(init?.headers).get('range')!.match(/\d+/g)!.map(Number) as [
      number,
      number,
    ];
    if (from >= source.size + (to - from)) throw new Error('its header runs past its end');
    const first = Math.min(from, source.size);
    return new Response(await source.read(first, Math.min(to + 1, source.size) - first));
  };
  let header: GGUFParseOutput;
  try {
    header = await gguf('https://memory.invalid/', { fetch: fromSource });
  } catch (error) {
    throw new UserError('damaged-file', `${source.name} is damaged (${messageOf(error)}).`);
  }
  checkRange(source, 0, header.tensorInfoByteRange[1]);
  return header;
}
