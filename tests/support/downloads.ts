/** Global set-up. A first download takes as long as the network does, so it stays out of every test's time limit. */
import type { TestProject } from 'vitest/node';
import { openNodeRepository } from '../../src/io/node-repository.ts';
import { DEFAULT_ENCODER, SMALL_ENCODER } from '../../src/models/bert-checkpoint.ts';
import { findSafetensors } from '../../src/models/tensors.ts';
import { cli } from './cli.ts';

/** The default classifier is not on every mirror. This one has the same architecture. */
export const CLASSIFIER = 'cross-encoder/ms-marco-MiniLM-L6-v2';

export async function downloadWeights(model = 'HuggingFaceTB/SmolLM2-135M-Instruct') {
  const repository = await openNodeRepository(model);
  await repository.open((await findSafetensors(repository)).paths);
}

export async function setup({ name }: TestProject) {
  await downloadWeights();
  if (name === 'model')
    for (const model of [DEFAULT_ENCODER, SMALL_ENCODER, CLASSIFIER]) await downloadWeights(model);
  if (name === 'trainer') {
    const { code, stderr } = await cli(['train', 'setup']);
    if (code !== 0) throw new Error(stderr);
  }
}
