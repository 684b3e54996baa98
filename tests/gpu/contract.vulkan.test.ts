import { test } from 'vitest';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { CONTRACT } from './contract.ts';
import { checkContract } from './rig.ts';

test.each(Object.keys(CONTRACT))("the companion's webgpu backend %s", async (title) => {
  await checkContract(title, await openNodeRuntime('webgpu'), fixtureRepository);
});
