import { GGMLFileQuantizationType, GGMLQuantizationType } from '@huggingface/gguf';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { TUNING_KEY } from '../../core/tuning.ts';
import { ggufBytes, type GgufTensor } from '../../io/gguf.ts';
import { toFloat16Bits } from '../../io/float16.ts';
import { architectureOf, modelTensors, parameterCount } from '../architectures/table.ts';
import type { Description } from '../files.ts';
import { baseFrequencies } from '../architectures/config.ts';
import { bytesOf, pack } from '../packing.ts';
import { checkFinite, type Matrix, type Tensors } from '../tensors.ts';
import { BLOCK_TYPES } from './blocks.ts';
import { interleavedRow, ROPE_DIVISORS } from './tensors.ts';
import { writeVocabulary } from './vocabulary.ts';

export type WrittenType = 'Q8_0' | 'Q4_0' | 'F32';

const BLOCK = 32;
const QUANTIZATION_VERSION = 2;

function encode(matrix: Matrix, values: Float32Array, type: WrittenType): Uint8Array {
  const blocks = BLOCK_TYPES[GGMLQuantizationType[type]];
  const packed = blocks && pack(values, blocks.packing);
  checkFinite(matrix, packed?.scales ?? values);
  if (!blocks || !packed) return bytesOf(values);
  const { codes, scales } = packed;
  const bytes = new Uint8Array(scales.length * blocks.bytes);
  const view = new DataView(bytes.buffer);
  const width = blocks.bytes - 2;
  for (let block = 0, from = 0, to = 2; block < scales.length; block++, from += width, to += blocks.bytes) {
    view.setUint16(to - 2, toFloat16Bits(scales[block]!), true);
    if (type === 'Q8_0') {
      for (let j = 0; j < width; j++) bytes[to + j] = codes[from + j]! ^ 128;
      continue;
    }
    // GGUF's byte j holds values j and j + 16, where ours holds 2j and 2j + 1.
    for (let j = 0; j < 8; j++) {
      const low = codes[from + j]!;
      const high = codes[from + j + 8]!;
      bytes[to + 2 * j] = (low & 15) | (high << 4);
      bytes[to + 2 * j + 1] = (low >> 4) | (high & 240);
    }
  }
  return bytes;
}

/** One GGUF file that llama.cpp runs too. As in the engine's q4, the head of a Q4_0 file keeps 8 bits. */
export function writeGguf(
  name: string,
  { config, chat, tuning }: Description,
  tensors: Tensors,
  fileType: WrittenType,
  watch: Watch = {},
): AsyncIterable<Uint8Array> {
  const { headSize, ropeTheta, ropeFrequencies } = config;
  const family = architectureOf(config);
  const architecture = family.gguf;
  const refuse = (lost: string): never => {
    throw new UserError(
      'unsupported-model',
      `${name} can't be packed: a ${family.label} GGUF can't state ${lost}.`,
    );
  };
  const lost = family.lostInGguf?.(config);
  if (lost) refuse(lost);
  const total = parameterCount(config);
  let done = 0;

  function tensorOf(gguf: string, matrix: Matrix, interleaved = false): GgufTensor {
    const { rows, columns } = matrix;
    const isHead = gguf === (config.tiedHead ? 'token_embd.weight' : 'output.weight');
    const type =
      rows === 1 || columns % BLOCK !== 0 ? 'F32' : isHead && fileType === 'Q4_0' ? 'Q8_0' : fileType;
    const rowBytes = encode(matrix, new Float32Array(columns), type).length;
    async function* data(): AsyncIterable<Uint8Array> {
      for (let start = 0; start < rows; start += 4 * headSize) {
        watch.signal?.throwIfAborted();
        const count = Math.min(4 * headSize, rows - start);
        const values = await matrix.readRows(start, count);
        const bytes = encode(matrix, values, type);
        const ordered = interleaved ? new Uint8Array(bytes.length) : bytes;
        for (let row = 0; interleaved && row < count; row++) {
          ordered.set(
            bytes.subarray(row * rowBytes, (row + 1) * rowBytes),
            interleavedRow(row, headSize) * rowBytes,
          );
        }
        yield ordered;
        if (gguf !== ROPE_DIVISORS) done += values.length;
        watch.onProgress?.({ label: `Packing as ${fileType}`, unit: 'items', done, total });
      }
    }
    const shape = rows === 1 ? [columns] : [columns, rows];
    return { name: gguf, shape, type: GGMLQuantizationType[type], bytes: rows * rowBytes, data };
  }

  const written = modelTensors(config).map(({ name, gguf, shape, interleaved }) =>
    tensorOf(gguf, tensors.get(name, ...shape), interleaved),
  );
  const divisors = Float32Array.from(
    baseFrequencies(ropeTheta, headSize),
    (base, pair) => base / ropeFrequencies[pair]!,
  );
  const factor = divisors[0]!;
  const isLinear = divisors.every((divisor) => divisor === factor);
  if (!isLinear) {
    // llama.cpp reads this tensor for no other family.
    if (architecture !== 'llama') refuse("Llama 3's RoPE scaling");
    const matrix = { name: ROPE_DIVISORS, rows: 1, columns: divisors.length, readRows: async () => divisors };
    written.unshift(tensorOf(ROPE_DIVISORS, matrix));
  }
  return ggufBytes(
    {
      'general.architecture': architecture,
      'general.name': name,
      'general.file_type': GGMLFileQuantizationType[fileType],
      'general.quantization_version': QUANTIZATION_VERSION,
      [`${architecture}.block_count`]: config.layers,
      [`${architecture}.context_length`]: config.trainedContext,
      [`${architecture}.embedding_length`]: config.hiddenSize,
      [`${architecture}.feed_forward_length`]: config.mlpSize,
      [`${architecture}.vocab_size`]: config.vocabSize,
      [`${architecture}.attention.head_count`]: config.heads,
      [`${architecture}.attention.head_count_kv`]: config.kvHeads,
      [`${architecture}.attention.key_length`]: headSize,
      [`${architecture}.attention.value_length`]: headSize,
      [`${architecture}.attention.layer_norm_rms_epsilon`]: { float: config.normEpsilon },
      [`${architecture}.rope.dimension_count`]: headSize,
      [`${architecture}.rope.freq_base`]: { float: ropeTheta },
      ...(isLinear &&
        factor !== 1 && {
          [`${architecture}.rope.scaling.type`]: 'linear',
          [`${architecture}.rope.scaling.factor`]: { float: factor },
        }),
      ...writeVocabulary(name, chat, config.vocabSize),
      ...(tuning && { [TUNING_KEY]: JSON.stringify(tuning) }),
    },
    written,
  );
}
