import type { Message } from '../../core/message.ts';
import { hashSource } from '../../io/digest.ts';
import type { Repository } from '../../io/repository.ts';
import { blobSource } from '../../io/source.ts';
import { benchmarkFiles, type BenchmarkSplit, findBenchmark, readBenchmark } from '../../tasks/benchmarks.ts';
import {
  type Dataset,
  type Preview,
  type ReadOptions,
  type Remedy,
  UnsettledDataset,
} from '../../tasks/datasets/dataset.ts';
import { readDataset } from '../../tasks/datasets/read.ts';
import type { JobContext } from '../job.ts';
import { openHubFiles } from '../model-files.ts';

/** Why a file can't be read until the user has chosen. */
export interface Doubt {
  message: Message;
  remedy: Remedy;
  preview?: Preview;
}

async function openBenchmark(name: string, signal: AbortSignal): Promise<[BenchmarkSplit, Repository]> {
  const benchmark = findBenchmark(name)!;
  return [benchmark, (await openHubFiles(benchmark.repository, signal, 'dataset')).repository];
}

/** The bytes that a benchmark, such as "arc-easy:test", would still download. */
export async function benchmarkSize(name: string, { signal }: JobContext): Promise<number> {
  const [benchmark, repository] = await openBenchmark(name, signal);
  return repository.missingBytes(benchmarkFiles(benchmark, repository));
}

/** `origin` is a file, or a benchmark's name. */
export async function dataset(
  { origin, options }: { origin: File | string; options: ReadOptions },
  watch: JobContext,
): Promise<{ dataset?: Dataset; doubt?: Doubt }> {
  try {
    if (origin instanceof File)
      return { dataset: await readDataset(blobSource(origin.name, origin), options) };
    const [benchmark, repository] = await openBenchmark(origin, watch.signal);
    return { dataset: await readBenchmark(benchmark, repository, { ...options, ...watch }) };
  } catch (error) {
    if (!(error instanceof UnsettledDataset)) throw error;
    return { doubt: { message: error.parts, remedy: error.remedy, preview: error.preview } };
  }
}

export const hashFile = (file: File): Promise<string> => hashSource(blobSource(file.name, file));
