import { expect, onTestFinished, test } from 'vitest';
import { writeThinker } from '../../e2e/support/thinker.ts';
import { openNodeRepository } from '../../src/io/node-repository.ts';
import { kitchen } from '../recipes/support.ts';
import { tinyStandInModel } from '../support/tiny-served.ts';
import { startStandIn } from '../support/vllm-stand-in.ts';

test('a recipe ends a model’s thinking on plain vLLM, by a budget and by belief', async () => {
  const { at, cook } = kitchen();
  const grammar = {
    '<think>': ['One.\n\n'],
    'One.\n\n': ['Two.\n\n'],
    'Two.\n\n': ['</think>'],
    '</think>': ['It is 4.'],
  };
  writeThinker(at('thinker'), grammar);
  const model = await tinyStandInModel(await openNodeRepository(at('thinker')));
  const server = await startStandIn({ ...model, name: 'thinker', states: undefined });
  onTestFinished(server.close);

  const flags = ['--model', at('thinker'), '--server', server.url, '--max-tokens', '8', '--limit', '2'];
  const { rows } = await cook('early-exit', flags, { THINKTWICE_CACHE: at('cache') });
  const tokens = Object.fromEntries(
    rows('thinking').map((row) => [row.Method, row['Thinking tokens'].value]),
  );
  expect(tokens).toMatchObject({
    vanilla: 4,
    'budget 0': 0,
    'budget 128': 4,
    'early-exit 0.99': expect.any(Number),
  });
  expect(server.seen.tokens).toBeGreaterThan(10);
});
