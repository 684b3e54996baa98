/** Records the replies of a real vLLM with SmolLM2-135M and vllm-lens, of which the tests' stand-in is built. */
import { readFileSync, writeFileSync } from 'node:fs';
import { Connection } from '../../src/vllm/connection.ts';
import { listModels } from '../../src/vllm/listing.ts';
import { ROUTES, tokenizedSchema, versionSchema } from '../../src/vllm/protocol.ts';
import { ServedModel } from '../../src/vllm/served-model.ts';

interface Reference {
  chats: { ids: number[] }[];
  cases: { tokens: { ids: number[] }[]; steer: { layer: number; vector: number[] } }[];
}

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const SHAPE = { layers: 30, hiddenSize: 576 };
const { chats, cases } = JSON.parse(
  readFileSync('tests/fixtures/smollm2-135m-reference.json', 'utf8'),
) as Reference;
const { ids } = chats[0]!;
const answer = cases[0]!.tokens.map((token) => token.ids[0]!);
const { layer, vector } = cases[2]!.steer;
const steer = [{ layer, vector: Float32Array.from(vector), from: 0, key: 'recorded' }];

let last: object | undefined;
const plainFetch = globalThis.fetch;
globalThis.fetch = async (url, options) => {
  const response = await plainFetch(url, options);
  const [type, body] = [response.headers.get('content-type'), await response.clone().text()];
  last = { status: response.status, type, body };
  return response;
};

const url = process.argv[2]!;
const connection = new Connection({ url, key: process.env.VLLM_API_KEY });
const model = new ServedModel(connection, MODEL, SHAPE);
const goOn = (): boolean => true;
const CALLS: Record<string, () => Promise<unknown>> = {
  version: () => connection.request(ROUTES.version, versionSchema),
  models: () => listModels(connection),
  tokenize: () => connection.request(ROUTES.tokenize, tokenizedSchema, { model: MODEL, prompt: 'Hello' }),
  stream: () => model.generate({ ids }, { max_tokens: 4 }, goOn),
  stopped: () => model.generate({ ids }, { max_tokens: 4, stop_token_ids: [answer[1]!] }, goOn),
  steered: () => model.generate({ ids, steer }, { max_tokens: 4 }, goOn),
  scored: () => model.score({ ids: [...ids, ...answer.slice(0, 3)] }, ids.length, answer[3]!),
  states: () => model.pool({ ids: ids.slice(0, 2) }, 0, [14]),
};
const REFUSED: typeof CALLS = {
  tooLong: () => model.generate({ ids }, { max_tokens: 5000 }, goOn),
  noModel: () => new ServedModel(connection, 'other', SHAPE).generate({ ids }, { max_tokens: 1 }, goOn),
  noKey: () => listModels(new Connection({ url })),
};

const replies: Record<string, unknown> = {};
for (const [name, call] of Object.entries(CALLS)) replies[name] = await call().then(() => last);
for (const [name, call] of Object.entries(REFUSED))
  replies[name] = await call().then(
    () => Promise.reject(new Error(`${name} was not refused. Is VLLM_API_KEY set for the server too?`)),
    () => last,
  );
writeFileSync('tests/fixtures/vllm-replies.json', `${JSON.stringify(replies, null, 1)}\n`);
