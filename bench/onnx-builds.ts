/** The ONNX files that transformers.js is tried with. python/export_onnx.py has the recipes. */
import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { folderOf } from './cache.ts';
import { run } from './processes.ts';
import { ensureExporter, PYTHON_FOLDER } from './setup.ts';

/** A graph, or `graph_quantization`. The fused graph does the same sums as Optimum's in fewer operators. */
export const WASM_BUILDS = [
  'optimum',
  'optimum_dynamic',
  'fused',
  'fused_dynamic',
  'fused_dynamic-mixed',
  'fused_q8',
  'fused_q4',
];
export const WEBGPU_BUILD = 'webgpu';

const GRAPHS: Record<string, string> = {
  optimum: 'Optimum graph',
  fused: 'fused graph',
  webgpu: 'fused graph, q4',
};
const QUANTIZATIONS: Record<string, string> = {
  dynamic: 'dynamic q8',
  'dynamic-mixed': 'dynamic q8 but for down_proj and head',
  q8: '8-bit MatMulNBits',
  q4: '4-bit MatMulNBits',
};

export function describeBuild(build: string): string {
  const [graph, quantization] = build.split('_') as [string, string?];
  if (build === WEBGPU_BUILD) return GRAPHS[graph]!;
  return `${GRAPHS[graph]}, ${quantization ? QUANTIZATIONS[quantization] : 'fp32'}`;
}

/** The build's folder. */
export async function ensureBuild(model: string, build: string): Promise<string> {
  const folder = path.join(folderOf(model), 'onnx', build);
  if (existsSync(folder)) return folder;
  const [graph, quantization] = build.split('_') as [string, string?];
  const source = quantization ? await ensureBuild(model, graph) : model;
  const python = await ensureExporter(build === 'optimum' ? 'optimum' : 'builder');
  console.error(`Exporting to ONNX: ${describeBuild(build)}.`);
  mkdirSync(path.dirname(folder), { recursive: true });
  await run([python, path.join(PYTHON_FOLDER, 'export_onnx.py'), quantization ?? graph, source, folder]);
  return folder;
}
