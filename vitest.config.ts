import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

/** `model` needs real weights, and the others need programs that .ci/more-checks installs. */
const HEAVY = ['model', 'llamacpp', 'pandas', 'trainer', 'vulkan'];

function heavy(name: string): TestProjectInlineConfiguration {
  return { extends: true, test: { name, include: [`tests/**/*.${name}.test.ts`], fileParallelism: false } };
}

export default defineConfig({
  test: {
    // Machines differ tenfold, so time limits only catch hangs.
    testTimeout: 900_000,
    hookTimeout: 900_000,
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['tests/**/*.test.ts'], exclude: [`**/*.{${HEAVY.join()}}.test.ts`] },
      },
      ...HEAVY.map(heavy),
    ],
  },
});
