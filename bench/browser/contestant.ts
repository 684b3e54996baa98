/** What the contestants' workers share. */
import { countGpuCalls, type GpuCounts } from '../../e2e/support/gpu-counts.ts';

/** A step in the middle is counted: the first may set things up, and an engine may run one step ahead. */
export const COUNTED_TOKENS = 4;

export async function fetchExact(): Promise<Float32Array> {
  return new Float32Array(await (await fetch('/model/exact.f32')).arrayBuffer());
}

/** The WebGPU calls between the second and third token of a generation. */
export async function countStep(generate: (onToken: () => void) => Promise<unknown>): Promise<GpuCounts> {
  const counter = countGpuCalls();
  const steps: GpuCounts[] = [];
  await generate(() => steps.push(counter.take()));
  counter.stop();
  if (steps.length < COUNTED_TOKENS) throw new Error('The model stopped before a step could be counted.');
  return steps[2]!;
}

/** Loads a peer's own bundle as it is published. Its types are not imported, since it may not be installed. */
export function importPeer<Exports>(file: string): Promise<Exports> {
  return import(/* @vite-ignore */ `${location.origin}/peers/${file}`);
}

export function offer(jobs: object): void {
  Object.assign(self, jobs);
  postMessage('ready');
}
