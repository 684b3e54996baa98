import { expect, test } from 'vitest';
import { throttle, TimedOut } from '../../src/io/chat-server/throttle.ts';

const settled = () => new Promise(setImmediate);

/** Requests that stay open until the test ends them. */
function setUp() {
  const [lowered, open] = [[], []];
  const run = throttle(300_000, (most) => lowered.push(most));
  async function send(count) {
    for (let sent = 0; sent < count; sent++)
      run(() => new Promise((reply, fail) => open.push({ reply, fail }))).catch(() => {});
    await settled();
  }
  async function end(count, error) {
    for (const { reply, fail } of open.splice(0, count)) (error ? fail : reply)(error);
    await settled();
  }
  return { lowered, open, send, end };
}

test('each round of timeouts halves the requests in flight, also for those that wait', async () => {
  const { lowered, open, send, end } = setUp();
  await send(16);
  await end(16, new TimedOut());
  await send(16);
  expect([lowered, open.length]).toEqual([[8], 8]);
  await end(8, new TimedOut());
  expect([lowered, open.length]).toEqual([[8, 4], 4]);
  await end(4);
  expect([lowered, open.length]).toEqual([[8, 4], 4]);
});

test('neither another failure nor a request that a quick server lost lowers it', async () => {
  const { lowered, open, send, end } = setUp();
  await send(8);
  await end(2, new Error('Broken.'));
  await end(2);
  await end(2, new TimedOut());
  await send(20);
  expect([lowered, open.length]).toEqual([[], 22]);
});
