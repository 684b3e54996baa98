import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { firingPoint } from '../../src/utd/threshold.ts';
import { cli } from '../support/cli.ts';

it('halts a real draft at the shipped τ, then critiques and refines it', async () => {
  // A cache of its own keeps out the calibrations of whoever runs the tests.
  const cache = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  onTestFinished(() => rmSync(cache, { recursive: true }));
  const flags = '--model HuggingFaceTB/SmolLM2-135M-Instruct --method utd --max-tokens 24 --json'.split(' ');
  const { code, stdout, stderr } = await cli(['ask', 'Tell me a surprising fact about cats.', ...flags], {
    THINKTWICE_CACHE: cache,
  });
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/Using τ = [\d.]+, which fires on 16 of 40 built-in questions/);
  expect(stderr).not.toContain('Calibrating');

  const { phases, firedAt, settings } = JSON.parse(stdout);
  const [draft, critique, answer] = phases;
  expect(phases.map(({ kind }) => kind)).toEqual(['thought', 'critique', 'answer']);
  expect([draft.end, draft.tokens.length]).toEqual(['halted', firedAt + 1]);
  const surprisals = draft.tokens.map(({ surprisal }) => surprisal);
  expect(firingPoint(surprisals, 10, settings.tau)).toBe(firedAt);
  expect(critique.text).not.toContain(draft.text);
  expect(answer.text).not.toContain(critique.forced);
  expect(answer.text).toMatch(/\bcats?\b/i);
});
