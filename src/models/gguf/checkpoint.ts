import { GGMLFileQuantizationType, GGMLQuantizationType } from '@huggingface/gguf';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { parseTuning, TUNING_KEY } from '../../core/tuning.ts';
import { readGgufHeader } from '../../io/gguf.ts';
import type { Repository } from '../../io/repository.ts';
import { type ModelConfig } from '../architectures/config.ts';
import {
  architectureOf,
  isSupported,
  modelTensors,
  parseConfig,
  unknownArchitecture,
} from '../architectures/table.ts';
import { type Description, type ModelFiles, unsupported } from '../files.ts';
import { checkShape, missingTensor, type Tensors } from '../tensors.ts';
import { BLOCK_TYPES } from './blocks.ts';
import { type FileTensor, fileTensors, matrixOf, ROPE_DIVISORS } from './tensors.ts';
import { readVocabulary } from './vocabulary.ts';

type Metadata = Record<string, unknown>;
type Stored = ReadonlyMap<string, FileTensor>;

async function readConfig(
  name: string,
  metadata: Metadata,
  stored: Stored,
  vocabSize: number,
): Promise<ModelConfig> {
  const architecture = String(metadata['general.architecture']);
  const value = (key: string): unknown => {
    const found = metadata[`${architecture}.${key}`];
    return typeof found === 'bigint' ? Number(found) : found;
  };
  // As in llama.cpp, a factor without a type is linear, and a factor of 0 is none.
  const factor = (value('rope.scaling.factor') ?? value('rope.scale_linear')) || undefined;
  const scaling = value('rope.scaling.type') ?? 'linear';
  const unscaled = scaling === 'none' || (scaling === 'linear' && !factor);
  const json = {
    model_type: architecture,
    num_hidden_layers: value('block_count'),
    hidden_size: value('embedding_length'),
    intermediate_size: value('feed_forward_length'),
    num_attention_heads: value('attention.head_count'),
    num_key_value_heads: value('attention.head_count_kv'),
    head_dim: value('attention.key_length'),
    vocab_size: vocabSize,
    max_position_embeddings: value('context_length'),
    rms_norm_eps: value('attention.layer_norm_rms_epsilon'),
    tie_word_embeddings: !stored.has('output.weight'),
    rope_theta: value('rope.freq_base'),
    rope_scaling: unscaled ? undefined : { rope_type: scaling, factor },
  };
  const config = parseConfig({ owner: name, what: `The header of ${name}`, json });
  if ((value('rope.dimension_count') ?? config.headSize) !== config.headSize)
    unsupported(name, 'it rotates only part of each head');
  const tensor = stored.get(ROPE_DIVISORS);
  if (!tensor) return config;
  checkShape(name, ROPE_DIVISORS, [tensor.rows, tensor.columns], [1, config.headSize / 2]);
  const divisors = await matrixOf(tensor).readRows(0, 1);
  if (!divisors.every((divisor) => divisor > 0))
    throw new UserError('damaged-file', `${ROPE_DIVISORS} of ${name} is not positive.`);
  return {
    ...config,
    ropeFrequencies: config.ropeFrequencies.map((frequency, pair) => frequency / divisors[pair]!),
  };
}

function tensorsOf(owner: string, config: ModelConfig, stored: Stored): Tensors {
  const names = modelTensors(config);
  const expected = new Set([ROPE_DIVISORS, ...names.map(({ gguf }) => gguf)]);
  const matrices = new Map(
    names.map(({ name, gguf, shape, interleaved }) => {
      const tensor = stored.get(gguf) ?? missingTensor(owner, gguf);
      checkShape(owner, gguf, [tensor.rows, tensor.columns], shape.length === 1 ? [1, ...shape] : shape);
      return [name, matrixOf(tensor, interleaved ? config.headSize : undefined)];
    }),
  );
  const stranger = [...stored.keys()].find((name) => !expected.has(name));
  if (stranger !== undefined)
    unsupported(
      owner,
      `it has a tensor ${stranger}, which is no part of a plain ${architectureOf(config).label}`,
    );
  return {
    has: (name) => matrices.has(name),
    get: (...[name]) => matrices.get(name) ?? missingTensor(owner, name),
  };
}

/** "Q4_K_M"; undefined for a file of floats. */
function quantizationOf(metadata: Metadata, stored: Stored): string | undefined {
  const types = [...new Set([...stored.values()].map(({ type }) => type))].filter(
    (type) => BLOCK_TYPES[type],
  );
  if (types.length === 0) return undefined;
  const stated = GGMLFileQuantizationType[Number(metadata['general.file_type'])];
  return stated?.startsWith('Q') ? stated : types.map((type) => GGMLQuantizationType[type]).join('+');
}

async function open(repository: Repository, paths: string[], watch?: Watch): Promise<[Description, Tensors]> {
  const { name } = repository;
  const stored = new Map<string, FileTensor>();
  let metadata: Metadata | undefined;
  for (const source of await repository.open(paths, watch)) {
    const header = await readGgufHeader(source);
    metadata ??= header.metadata as unknown as Metadata;
    const architecture = String(metadata['general.architecture']);
    if (!isSupported(architecture)) unsupported(name, unknownArchitecture(architecture));
    if (!header.littleEndian) unsupported(name, 'it is big-endian');
    for (const tensor of fileTensors(source, header)) {
      if (stored.has(tensor.name))
        throw new UserError('damaged-file', `${name} has two tensors named ${tensor.name}.`);
      stored.set(tensor.name, tensor);
    }
  }
  const { size, ...chat } = readVocabulary(name, metadata!);
  const config = await readConfig(name, metadata!, stored, size);
  const tuning = metadata![TUNING_KEY];
  const description: Description = {
    config,
    chat,
    quantization: quantizationOf(metadata!, stored),
    tuning: parseTuning(name, typeof tuning === 'string' ? tuning : undefined),
  };
  return [description, tensorsOf(name, config, stored)];
}

/** `paths` are one file, or the parts of a split one in order. */
export function ggufFiles(repository: Repository, paths: string[]): ModelFiles {
  let opened: ReturnType<typeof open> | undefined;
  return {
    smallPaths: [],
    describe: async (watch) => (await (opened ??= open(repository, paths, watch)))[0],
    weights: { paths, open: async (watch) => (await (opened ??= open(repository, paths, watch)))[1] },
  };
}
