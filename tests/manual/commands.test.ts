import { copyFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { fixturePath } from '../support/fixtures.ts';
import { tinyStandInModel } from '../support/tiny-served.ts';
import { startStandIn } from '../support/vllm-stand-in.ts';
import { blocks, commandsOf, reader } from './reader.ts';

const { at, type } = await reader();
const howTo = (name: string) => `docs/how-to/${name}.md`;

async function typeAll(lines: string[]) {
  expect(lines).not.toEqual([]);
  for (const line of lines) await type(line);
}

test('the tutorial', () => typeAll(commandsOf('docs/tutorial.md')));

test('the README has no command but those of the tutorial', () => {
  expect(commandsOf('README.md')).toEqual(commandsOf('docs/tutorial.md'));
});

test.each(['evaluate', 'tune-a-threshold'])('%s', (name) => typeAll(commandsOf(howTo(name))));

test('add-a-method', async () => {
  writeFileSync(at('doubt.mjs'), blocks(howTo('add-a-method'), 'js')[0]);
  await typeAll(commandsOf(howTo('add-a-method')));
});

test('train, as far as it needs no PyTorch', () => typeAll(commandsOf(howTo('train')).slice(0, 3)));

test('steer, with that trigger', async () => {
  await type('thinktwice make-vector mood.csv --out repeng.gguf');
  // The default model would bring its starter trigger.
  await typeAll(
    commandsOf(howTo('steer')).map((line) =>
      line.replace(/--source trigger/, '--trigger arc.safetensors $&'),
    ),
  );
});

test('show-a-case, from those logs', async () => {
  copyFileSync(at('quiz.jsonl'), at('arc.jsonl'));
  await typeAll(commandsOf(howTo('show-a-case')));
});

// `serve` and `check-hardware` have tests of their own.
test('run-on-gpus, on a stand-in for vLLM', async () => {
  const server = await startStandIn(await tinyStandInModel());
  onTestFinished(() => server.close());
  const [job] = commandsOf(howTo('run-on-gpus'));
  await type(`${job.replace('http://127.0.0.1:8000', server.url)} --max-tokens 2`, fixturePath('tiny-llama'));
});
