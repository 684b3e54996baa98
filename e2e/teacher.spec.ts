import { expect, test } from '@playwright/test';
import { completion, startFakeTeacher } from '../tests/support/fake-teacher.ts';
import { serveWorker } from './worker-page.ts';

test('a worker asks a server that allows it, and gives up at once on any other', async ({ context }) => {
  const site = await serveWorker('teacher-worker.ts');
  const open = await startFakeTeacher(() => completion('B'), { cors: true });
  const [refusing, stopped] = [await startFakeTeacher(), await startFakeTeacher()];
  stopped.close();
  try {
    const { call } = await site.open(context);
    expect(await call('model', open.url)).toBe('fake');
    expect(await call('ask', open.url)).toEqual({ said: 'B', requests: 1 });
    const said = expect.stringMatching(/^Can't reach .*Check Server, .*CORS/);
    for (const { url } of [refusing, stopped]) {
      expect(await call('model', url)).toEqual(said);
      expect(await call('ask', url)).toEqual({ said, requests: 1 });
    }
  } finally {
    for (const server of [site, open, refusing]) server.close();
  }
});
