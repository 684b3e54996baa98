import type { GpuCounts } from '../../e2e/support/gpu-counts.ts';
import { meanKl, type Text } from '../kl.ts';
import { COUNTED_TOKENS, countStep, fetchExact, importPeer, offer } from './contestant.ts';

interface Logits {
  data: Float32Array;
  dims: number[];
}

interface Model {
  (inputs: object): Promise<{ logits: Logits }>;
  generate(options: object): Promise<unknown>;
}

interface Library {
  env: { backends: { onnx: { wasm: object } } };
  Tensor: new (type: 'int64', data: BigInt64Array, dims: number[]) => object;
  AutoModelForCausalLM: { from_pretrained(name: string, options: object): Promise<Model> };
}

let library: Library;
let model: Model;

function inputsOf(ids: number[]): object {
  const row = (values: number[]): object =>
    new library.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
  return { input_ids: row(ids), attention_mask: row(ids.map(() => 1)) };
}

/** Greedy, and past any stop token. */
function generate(ids: number[], tokens: number, options: object): Promise<unknown> {
  const decoding = { max_new_tokens: tokens, do_sample: false, eos_token_id: [] };
  return model.generate({ ...inputsOf(ids), ...decoding, ...options });
}

function stream(ids: number[], tokens: number, onToken: () => void): Promise<unknown> {
  let calls = 0;
  // The first call brings the prompt.
  return generate(ids, tokens, { streamer: { put: () => calls++ > 0 && onToken(), end() {} } });
}

async function logitsAtOnce({ ids, from }: Text): Promise<Float32Array[]> {
  const { data, dims } = (await model(inputsOf(ids))).logits;
  const width = dims.at(-1)!;
  return ids.map((_, at) => data.subarray(at * width, (at + 1) * width)).slice(from);
}

async function logitsByStep({ ids, from }: Text): Promise<Float32Array[]> {
  const rows: Float32Array[] = [];
  function recordAndForce(_ids: unknown, logits: Logits): Logits {
    rows.push(logits.data.slice());
    logits.data.fill(-Infinity)[ids[from + rows.length] ?? 0] = 0;
    return logits;
  }
  await generate(ids.slice(0, from + 1), ids.length - from, { logits_processor: [recordAndForce] });
  return rows;
}

const jobs = {
  async load(build: string, device: 'wasm' | 'webgpu', threads: number, runtime: string): Promise<void> {
    library = await importPeer<Library>('@huggingface/transformers/dist/transformers.min.js');
    const base = `${location.origin}/peers/onnxruntime-web/dist/${runtime}`;
    const wasmPaths = { mjs: `${base}.mjs`, wasm: `${base}.wasm` };
    Object.assign(library.env.backends.onnx.wasm, { numThreads: threads, wasmPaths });
    Object.assign(library.env, {
      allowRemoteModels: false,
      allowLocalModels: true,
      localModelPath: '/model/onnx/',
      useBrowserCache: false,
      useWasmCache: false,
    });
    // `dtype` only chooses the file's name, which is the same for every build.
    const options = { device, dtype: 'fp32', use_external_data_format: true };
    model = await library.AutoModelForCausalLM.from_pretrained(build, options);
  },

  async rate(prompt: number[], tokens: number): Promise<number> {
    const times: number[] = [];
    await stream(prompt, tokens + 1, () => times.push(performance.now()));
    return (1000 * (times.length - 1)) / (times.at(-1)! - times[0]!);
  },

  /** Dynamic quantization takes one scale for all tokens of a pass, so it is at its best `byStep`. */
  async kl(text: Text, byStep: boolean): Promise<number> {
    return meanKl(await fetchExact(), await (byStep ? logitsByStep : logitsAtOnce)(text));
  },

  count: (ids: number[]): Promise<GpuCounts> => countStep((onToken) => stream(ids, COUNTED_TOKENS, onToken)),
};

export type TransformersJobs = typeof jobs;
offer(jobs);
