import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Machines differ tenfold, so time limits only catch hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['tests/**/*.test.ts'],
          exclude: ['**/*.{model,llamacpp,trainer,vulkan}.test.ts'],
        },
      },
      // These need programs that .ci/run installs.
      {
        extends: true,
        test: {
          name: 'llamacpp',
          include: ['tests/**/*.llamacpp.test.ts'],
          fileParallelism: false,
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'trainer',
          include: ['tests/**/*.trainer.test.ts'],
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
      { extends: true, test: { name: 'vulkan', include: ['tests/**/*.vulkan.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'model',
          include: ['tests/**/*.model.test.ts'],
          fileParallelism: false,
          testTimeout: 900_000,
          hookTimeout: 900_000,
        },
      },
    ],
  },
});
