import { expect, onTestFinished, test } from 'vitest';
import { open } from '../../src/library/index.ts';

test("the manual's first example asks and scores a real model", async () => {
  const lab = await open({ model: 'HuggingFaceTB/SmolLM2-135M-Instruct', weights: 'f32' });
  onTestFinished(lab.close);
  const run = await lab.ask('Why is the sky blue?', { method: 'utd', tau: 0.8, maxTokens: 64 });
  expect(run.phases.map(({ kind }) => kind)).toEqual(['thought', 'critique', 'answer']);
  expect(run.phases[0].text).toMatch(/sky/);

  const { chat } = lab.engine;
  const ids = [...run.promptIds, ...chat.encode('The sky appears')];
  const [[blue], [green]] = await lab.engine.score({ ids }, [chat.encode(' blue'), chat.encode(' green')]);
  expect(Math.exp(blue)).toBeGreaterThan(0.5);
  expect(Math.exp(green)).toBeLessThan(0.01);
});
