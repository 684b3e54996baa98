/** Runs the contract on the vLLM at the given address, which serves SmolLM2-135M in f32. scripts/vllm/check.sh starts one. */
import { openServerEngine } from '../../src/lab/node-server.ts';
import { readFixture } from '../support/fixtures.ts';
import { SERVER_CONTRACT } from './contract.ts';

const rig = {
  engine: () => openServerEngine({ server: process.argv[2], model: 'HuggingFaceTB/SmolLM2-135M-Instruct' }),
  reference: readFixture('smollm2-135m-reference.json'),
};
console.log((await rig.engine()).info.device);
for (const [title, check] of Object.entries(SERVER_CONTRACT)) {
  try {
    const error = await check(rig);
    console.log(`ok    ${title}${typeof error === 'number' ? `: within ${error.toExponential(1)}` : ''}`);
  } catch (error) {
    console.log(`FAIL  ${title}`, error);
    process.exitCode = 1;
  }
}
