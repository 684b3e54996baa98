import { GGMLFileQuantizationType, GGMLQuantizationType } from '@huggingface/gguf';
import { UserError } from '../../core/errors.ts';
import type { Watch } from '../../core/progress.ts';
import { parseTuning, TUNING_KEY } from '../../core/tuning.ts';
import { readGgufHeader } from '../../io/gguf.ts';
import type { Repository } from '../../io/repository.ts';
import { type ByteSource, bytesSource } from '../../io/source.ts';
import type { ConfigSource } from '../architectures/architecture.ts';
import { type ModelConfig } from '../architectures/config.ts';
import { architectureOf, familyOf, modelTensors, parseConfig } from '../architectures/table.ts';
import { type Description, type ModelFiles, unsupported } from '../files.ts';
import { checkShape, missingTensor, type Tensors } from '../tensors.ts';
import { BLOCK_TYPES } from './blocks.ts';
import { type FileTensor, fileTensors, matrixOf, ROPE_DIVISORS } from './tensors.ts';
import { readVocabulary } from './vocabulary.ts';

type Metadata = Record<string, unknown>;
type Stored = ReadonlyMap<string, FileTensor>;

/** The header as a config.json would have it, but for what the vocabulary and the tensors tell. */
function configSource(name: string, metadata: Metadata): ConfigSource {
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
    max_position_embeddings: value('context_length'),
    rms_norm_eps: value('attention.layer_norm_rms_epsilon'),
    rope_theta: value('rope.freq_base'),
    rope_scaling: unscaled ? undefined : { rope_type: scaling, factor },
    rotary_dim: value('rope.dimension_count'),
    // A window of 0 is none.
    sliding_window: value('attention.sliding_window') || null,
    num_local_experts: value('expert_count'),
  };
  // A header states a window only where it is used, and then for every layer.
  const sliding = json.sliding_window && { use_sliding_window: true, max_window_layers: 0 };
  return { owner: name, what: `The header of ${name}`, json: { ...json, ...(sliding || {}) } };
}

async function readConfig(source: ConfigSource, stored: Stored, vocabSize: number): Promise<ModelConfig> {
  const name = source.owner;
  const json = { ...source.json, vocab_size: vocabSize, tie_word_embeddings: !stored.has('output.weight') };
  const config = parseConfig({ ...source, json });
  if ((source.json.rotary_dim ?? config.headSize) !== config.headSize)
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
  const stranger = [...stored.keys()].find((name) => !expected.has(name));
  const lacking = names.find(({ gguf }) => !stored.has(gguf));
  // A tensor under a damaged name is better told as the one that is lacking.
  if (stranger !== undefined && (!lacking || stranger.endsWith('.bias')))
    unsupported(
      owner,
      `it has a tensor ${stranger}, which is no part of a plain ${architectureOf(config).label}`,
    );
  const matrices = new Map(
    names.map(({ name, gguf, shape, interleaved }) => {
      const tensor = stored.get(gguf) ?? missingTensor(owner, gguf);
      checkShape(owner, gguf, [tensor.rows, tensor.columns], shape.length === 1 ? [1, ...shape] : shape);
      return [name, matrixOf(tensor, interleaved ? config.headSize : undefined)];
    }),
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

async function read(name: string, sources: ByteSource[]): Promise<[Description, Tensors]> {
  const stored = new Map<string, FileTensor>();
  let metadata: Metadata | undefined;
  for (const source of sources) {
    const header = await readGgufHeader(source);
    metadata ??= header.metadata as unknown as Metadata;
    // Before the tensors, whose shapes in another family would pass for damage.
    familyOf(configSource(name, metadata));
    if (!header.littleEndian) unsupported(name, 'it is big-endian');
    for (const tensor of fileTensors(source, header)) {
      if (stored.has(tensor.name))
        throw new UserError('damaged-file', `${name} has two tensors named ${tensor.name}.`);
      stored.set(tensor.name, tensor);
    }
  }
  const { size, ...chat } = readVocabulary(name, metadata!);
  const config = await readConfig(configSource(name, metadata!), stored, size);
  const tuning = metadata![TUNING_KEY];
  const description: Description = {
    config,
    chat,
    quantization: quantizationOf(metadata!, stored),
    tuning: parseTuning(name, typeof tuning === 'string' ? tuning : undefined),
  };
  return [description, tensorsOf(name, config, stored)];
}

/** Twice the largest header of a supported family, which is mostly its vocabulary. */
const HEADER_BYTES = 16 * 2 ** 20;

/** Refuses an unsupported model by the start of its file, before the rest downloads. */
async function checkHeader(repository: Repository, path: string, watch?: Watch): Promise<void> {
  const size = repository.files.get(path)!;
  if (!repository.peek || size < 2 * HEADER_BYTES || (await repository.missingBytes([path])) < size) return;
  try {
    const start = await repository.peek(path, HEADER_BYTES, watch?.signal);
    await read(repository.name, [{ ...bytesSource(path, start), size }]);
  } catch (error) {
    // Any other fault may come of reading only the start. If it is real, the download meets it again.
    if (!(error instanceof UserError) || error.code === 'unsupported-model') throw error;
  }
}

async function open(repository: Repository, paths: string[], watch?: Watch): Promise<[Description, Tensors]> {
  await checkHeader(repository, paths[0]!, watch);
  return read(repository.name, await repository.open(paths, watch));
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
