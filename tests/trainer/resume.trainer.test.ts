import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { readTrainingLog } from '../../src/training/log.ts';
import { fileSource } from '../../src/io/disk-store.ts';
import { elementCount, openSafetensors } from '../../src/io/safetensors.ts';
import { norm } from '../../src/steering/vectors.ts';
import { cli, startCli } from '../support/cli.ts';
import { fixturePath } from '../support/fixtures.ts';
import { descendants, scratch, stillRunning, sumTraces, writeRows } from './support.ts';

const at = scratch();
const traces = writeRows(at('traces.jsonl'), sumTraces(14));
const POLLING = { timeout: 300_000, interval: 20 };

// 11 traces in batches of 5: two processes get unequal shares, and at times one gets nothing.
const command = (out: string, flags = '') => [
  ...['train', 'sft', traces, '--model', fixturePath('tiny-llama'), '--out', at(out)],
  ...`--batch 5 --epochs 20 --learning-rate 1e-3 --device cpu --precision f32 --threads 1 ${flags}`
    .trim()
    .split(' '),
];
const historyOf = async (out: string) => readTrainingLog(await fileSource(at(`${out}/training.jsonl`)));

async function weightsOf(out: string) {
  const { tensors } = await openSafetensors(await fileSource(at(`${out}/adapter_model.safetensors`)));
  const parts = await Promise.all(
    [...tensors.values()].map(({ read, shape }) => read(0, elementCount(shape))),
  );
  return Float32Array.from(parts.flatMap((part) => [...part]));
}

/** Signals the companion alone, once this run has done some steps, and waits until all that it started is gone. */
async function breakOff(flags: string, run: number, steps: number, signal: NodeJS.Signals) {
  const child = startCli(command('broken', flags));
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const closed = once(child, 'close');
  await vi.waitUntil(async () => {
    expect(child.exitCode, stderr).toBeNull();
    const history = await historyOf('broken').catch(() => undefined);
    return history?.starts.length === run && history.train.length >= history.starts[run - 1].step + steps;
  }, POLLING);
  const started = descendants(child.pid!);
  child.kill(signal);
  await closed;
  await vi.waitFor(() => expect(stillRunning(started)).toEqual([]), { timeout: 30_000 });
  return { started, code: child.exitCode, stderr };
}

test('training that is spread over two processes, killed, and stopped ends where unbroken training does', async () => {
  const unbroken = await cli(command('unbroken', '--json'));
  expect(unbroken.code, unbroken.stderr).toBe(0);
  expect(JSON.parse(unbroken.stdout)).toMatchObject({ steps: 60, trained: 11, heldOut: 3, tooLong: 0 });

  const killed = await breakOff('--processes 2 --micro-batch 1 --save-every 7', 1, 9, 'SIGKILL');
  expect(killed.started.length).toBeGreaterThanOrEqual(3);
  expect(existsSync(at('broken/adapter_config.json'))).toBe(false);

  const stopped = await breakOff('--micro-batch 1', 2, 2, 'SIGINT');
  expect(stopped).toMatchObject({ code: 130, stderr: expect.stringContaining('The same command resumes') });
  const reached = (await historyOf('broken')).train.length;
  expect(readdirSync(at('broken/.checkpoints'))).toEqual([`step-${reached}`]);

  const other = await cli(command('broken', '--rank 8'));
  expect(other).toMatchObject({ code: 2, stderr: expect.stringContaining('rank is 16 there and 8 now') });

  const resumed = await cli(command('broken'));
  expect(resumed.code, resumed.stderr).toBe(0);
  const [whole, pieced] = [await historyOf('unbroken'), await historyOf('broken')];
  expect(pieced.starts.map(({ processes }) => processes)).toEqual([2, 1, 1]);
  expect(pieced.starts[1].step).toBeGreaterThanOrEqual(7);
  expect(pieced.starts[2].step).toBe(reached);
  for (const curve of ['train', 'heldOut'] as const) {
    const expected = whole[curve].map(({ step, loss }) => ({ step, loss: expect.closeTo(loss, 4) }));
    expect(pieced[curve]).toMatchObject(expected);
  }
  const [wanted, got] = [await weightsOf('unbroken'), await weightsOf('broken')];
  const gap = norm(got.map((value, index) => value - wanted[index])) / norm(wanted);
  console.log(`Resumed weights differ by ${gap.toExponential(1)} of their norm.`);
  expect(gap).toBeLessThan(1e-4);
});

test('what Python refuses is one message, and leaves nothing behind', async () => {
  const { code, stderr } = await cli(command('refused', '--processes 9999'));
  expect([code, existsSync(at('refused'))]).toEqual([2, false]);
  expect(stderr).toMatch(/\nerror: --processes is 9999, but .*\n$/);
});
