/** WebGPU dispatches for one decoded token. They are counted, so a software adapter will do. */
import type { GpuCounts } from '../e2e/support/gpu-counts.ts';
import type { OurJobs } from './browser/thinktwice.ts';
import type { TransformersJobs } from './browser/transformers-js.ts';
import { kept } from './cache.ts';
import { compare, type Comparison, type Entry, type Plan } from './comparison.ts';
import { describeBuild, ensureBuild, WEBGPU_BUILD } from './onnx-builds.ts';
import { referenceOf } from './reference.ts';
import { ensureBrowserPeers, versionOf } from './setup.ts';
import { openTab, withTab } from './tab.ts';

/** Each token takes seconds on a software adapter. */
const PROMPT_TOKENS = 2;

const entryOf = (name: string, { dispatches }: GpuCounts): Entry => ({
  name,
  median: dispatches,
  samples: [dispatches],
});

function describeCounts(
  name: string,
  { submits, readbacks, readbackBytes, buffersCreated, copyBytes }: GpuCounts,
): string {
  return `${name}: submits ${submits}, readbacks ${readbacks} (${readbackBytes} bytes), new buffers ${buffersCreated}, bytes copied ${copyBytes}.`;
}

export async function dispatchesPerToken({ model }: Plan): Promise<Comparison[]> {
  await ensureBrowserPeers();
  const ids = (await referenceOf(model)).prompt.slice(0, PROMPT_TOKENS);
  const version = versionOf('@huggingface/transformers');
  const theirs = await kept(model, `dispatches-${version}`, async () => {
    await ensureBuild(model, WEBGPU_BUILD);
    console.error("Counting transformers.js's WebGPU calls.");
    return withTab(openTab<TransformersJobs>('transformers-js', model, true), async (jobs) => {
      await jobs.load(WEBGPU_BUILD, 'webgpu', 1, 'ort-wasm-simd-threaded.asyncify');
      return jobs.count(ids);
    });
  });
  console.error('Counting our WebGPU calls.');
  const ours = await withTab(openTab<OurJobs>('thinktwice', model, true), async (jobs) => {
    await jobs.load(model, 'webgpu', 'q4');
    return jobs.count(ids);
  });
  return [
    compare({
      work: 'WebGPU dispatches per decoded token, against transformers.js',
      unit: 'dispatches',
      ours: entryOf('thinktwice q4, surprisal and steering', ours),
      peers: [entryOf(`transformers.js ${version}, ${describeBuild(WEBGPU_BUILD)}`, theirs)],
      notes: [describeCounts('thinktwice', ours), describeCounts('transformers.js', theirs)],
    }),
  ];
}
