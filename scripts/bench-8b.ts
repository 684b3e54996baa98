/**
 * Writes a Q4_0 file of Llama-3.1-8B's shape with made-up weights into FOLDER (11 GB with its prepared form),
 * then loads it, decodes, and measures peak memory and the largest WebGPU binding: bench-8b.ts FOLDER
 */
import { existsSync } from 'node:fs';
import path from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema } from 'onnx-buf';
import { openModelFiles } from '../src/lab/node-models.ts';
import { progressPrinter } from '../src/cli/terminal.ts';
import { formatBytes } from '../src/core/progress.ts';
import { seededRandom } from '../src/core/random.ts';
import { openNodeRuntime, WEBGPU_BINDING_LIMIT } from '../src/gpu/runtimes/node.ts';
import { madeUpTensors } from '../src/gpu/check/probes.ts';
import { loadEngine } from '../src/gpu/load.ts';
import { diskStore } from '../src/io/disk-store.ts';
import { parseConfig } from '../src/models/architectures/table.ts';
import { openCheckpoint } from '../src/models/checkpoint.ts';
import { writeGguf } from '../src/models/gguf/write.ts';

const FILE = 'llama-8b-shape.gguf';
const json = {
  model_type: 'llama',
  num_hidden_layers: 32,
  hidden_size: 4096,
  intermediate_size: 14336,
  num_attention_heads: 32,
  num_key_value_heads: 8,
  vocab_size: 128256,
  max_position_embeddings: 131072,
  rms_norm_eps: 1e-5,
  rope_theta: 500000,
  rope_scaling: {
    rope_type: 'llama3',
    factor: 8,
    low_freq_factor: 1,
    high_freq_factor: 4,
    original_max_position_embeddings: 8192,
  },
};
const config = parseConfig({ owner: '8B', what: 'The shape', json });

const folder = process.argv[2]!;
const store = diskStore(folder);
const watch = { onProgress: progressPrinter() };

async function writeModel(): Promise<void> {
  const tiny = await openModelFiles({ model: 'tests/fixtures/tiny-llama' });
  const { chat } = await (await openCheckpoint(tiny.repository)).describe();
  const random = seededRandom('8B');
  const pool = Float32Array.from({ length: 1 << 23 }, () => (random() - 0.5) / 20);
  const tensors = madeUpTensors((name, rows, columns) => {
    const readRows = async (_start: number, count: number): Promise<Float32Array<ArrayBuffer>> => {
      const from = Math.floor(random() * (pool.length - count * columns));
      return rows === 1 ? new Float32Array(columns).fill(1) : pool.subarray(from, from + count * columns);
    };
    return { name, rows, columns, readRows };
  });
  await store.write(FILE, writeGguf('8B shape', { config, chat }, tensors, 'Q4_0', watch));
}

if (!existsSync(path.join(folder, FILE))) await writeModel();
const choice = {
  ...(await openModelFiles({ model: path.join(folder, FILE) })),
  weights: 'q8' as const,
  store,
};
const runtime = await openNodeRuntime('cpu');

const engine = await loadEngine({ ...choice, runtime }, watch);
const times: number[] = [];
for await (const token of engine.generate(
  { ids: engine.chat.prompt([{ role: 'user', content: 'Hi' }]) },
  { maxTokens: 9 },
)) {
  if (Number.isFinite(token.surprisal)) times.push(performance.now());
}
const peak = process.resourceUsage().maxRSS * 1024;
await engine.dispose();
const prepared = (await store.list('prepared')).reduce((sum, { size }) => sum + size, 0);
console.log(
  `${times.length} tokens, ${((1000 * (times.length - 1)) / (times.at(-1)! - times[0]!)).toFixed(1)} a second`,
);
console.log(
  `prepared ${formatBytes(prepared)}, peak memory ${formatBytes(peak)} (${(peak / prepared).toFixed(2)} times)`,
);

const planned = new Error('planned');
const createSession: typeof runtime.createSession = async (graph, files) => {
  const lengths = fromBinary(ModelProtoSchema, graph).graph!.initializer.map(({ externalData, rawData }) =>
    Number(externalData.find(({ key }) => key === 'length')?.value ?? rawData.length),
  );
  console.log(`WebGPU plan: largest binding ${Math.max(...lengths)} of ${WEBGPU_BINDING_LIMIT} bytes`);
  console.log(`largest shard ${formatBytes(Math.max(...files.map(({ size }) => size)))}`);
  throw planned;
};
const webgpu = { ...runtime, backend: 'webgpu' as const, bindingLimit: WEBGPU_BINDING_LIMIT, createSession };
await loadEngine({ ...choice, runtime: webgpu, skipCheck: true }).catch((error: Error) => {
  if (error.cause !== planned) throw error;
});
