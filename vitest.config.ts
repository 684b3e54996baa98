import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

/** Machines differ tenfold, so a limit only catches hangs: it is over ten times the project's slowest test on two cores. */
const limit = (seconds: number) => ({ testTimeout: 1000 * seconds, hookTimeout: 1000 * seconds });
const downloads = { globalSetup: 'tests/support/downloads.ts' };

/** `model` needs real weights, and the others need programs that .ci/more-checks installs. */
const HEAVY: Record<string, TestProjectInlineConfiguration['test']> = {
  model: { ...limit(240), ...downloads },
  llamacpp: { ...limit(360), ...downloads },
  pandas: limit(120),
  // One hook trains three models.
  trainer: { ...limit(600), ...downloads, hookTimeout: 720_000 },
  vulkan: limit(120),
};

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['tests/**/*.test.ts'],
          exclude: [`**/*.{${Object.keys(HEAVY).join()}}.test.ts`],
          ...limit(240),
        },
      },
      ...Object.entries(HEAVY).map(([name, options]) => ({
        test: { name, include: [`tests/**/*.${name}.test.ts`], fileParallelism: false, ...options },
      })),
    ],
  },
});
