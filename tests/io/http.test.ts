import { expect, it } from 'vitest';
import { get } from '../../src/io/http.ts';
import { sleep } from '../../src/io/sleep.ts';
import { FILE, ID, tinyHub, WEIGHTS } from './hub-fixture.ts';

it('a slow reader can cancel a body whose every byte has arrived', async () => {
  const { hub } = await tinyHub();
  const stop = new AbortController();
  const url = `${hub.endpoint}/${ID}/resolve/${hub.commitOf(ID)}/${FILE}`;
  const reading = get(url, { signal: stop.signal, idleTimeoutMs: 60_000 }, async ({ body }) => {
    let missing = WEIGHTS.length;
    for await (const chunk of body) {
      await sleep(20);
      if ((missing -= chunk.length) === 0) stop.abort();
    }
  });
  await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
});
