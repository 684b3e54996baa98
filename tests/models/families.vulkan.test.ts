import { test } from 'vitest';
import { expectParity, FAMILIES } from '../support/families.ts';

test.each(FAMILIES)('%s equals PyTorch on WebGPU: steered, pooled, and at every precision', (family) =>
  expectParity(family, 'webgpu'),
);
