import { describe, test } from 'vitest';
import { openNodeRuntime } from '../../src/gpu/backends/node.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { CONTRACT } from './contract.ts';
import { checkContract } from './rig.ts';

describe.each(['cpu', 'wasm'] as const)('the %s backend', (backend) => {
  test.each(Object.keys(CONTRACT))('%s', async (title) => {
    await checkContract(title, await openNodeRuntime(backend, 1), fixtureRepository);
  });
});
