import { describe, test } from 'vitest';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { CONTRACT } from './contract.ts';
import { checkContract } from './rig.ts';

describe.each([
  ['cpu', 1],
  ['wasm', 1],
  ['wasm', 2],
] as const)('the %s backend on %i threads', (backend, threads) => {
  test.each(Object.keys(CONTRACT))('%s', async (title) => {
    await checkContract(title, await openNodeRuntime(backend, threads), fixtureRepository);
  });
});
