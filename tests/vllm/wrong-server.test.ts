import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { isSameModel } from '../../src/core/model-info.ts';
import { TransientError } from '../../src/io/retry.ts';
import { Connection } from '../../src/vllm/connection.ts';
import { listModels } from '../../src/vllm/listing.ts';
import { engineOn, serve, withLens } from './support.ts';

async function connectionTo(answer) {
  const server = createServer((request, response) => answer(request.url, response, server));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return new Connection({ url: `http://127.0.0.1:${server.address().port}` }, 100);
}

test('an address that takes a connection and never answers is given up', async () => {
  await expect(listModels(await connectionTo(() => {}))).rejects.toThrow('does not answer');
});

test('a stream that a stopping server leaves open is dropped, to be retried', async () => {
  const connection = await connectionTo((route, response, server) => {
    response.writeHead(200, { 'Content-Type': 'text/event-stream' }).flushHeaders();
    server.close();
  });
  await expect(connection.stream({}, () => true)).rejects.toBeInstanceOf(TransientError);
});

test('a model that is served under another name is another model', () => {
  const served = (model) => ({ name: 'a/b', revision: 'r', weights: 'as served', server: { model } });
  expect([served('base'), served('tuned')].map((each) => isSameModel(served('base'), each))).toEqual([
    true,
    false,
  ]);
});

test('a server whose states have another width is refused as another model', async () => {
  const states = async (...call) => (await withLens.states(...call)).map((layer) => layer.slice(0, 8));
  await expect(engineOn(await serve({ ...withLens, states }))).rejects.toThrow('has states of 8 values');
});
