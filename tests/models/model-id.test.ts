import { expect, test } from 'vitest';
import { hubIdOf } from '../../src/models/model-id.ts';

test.each([
  [' lab/model:Q8_0 ', 'lab/model:Q8_0'],
  ['https://huggingface.co/lab/model', 'lab/model'],
  ['https://huggingface.co/lab/model/tree/main?library=gguf', 'lab/model'],
  ['hf.co/lab/model:Q4_K_M', 'lab/model:Q4_K_M'],
  ['https://huggingface.co/lab/model/resolve/main/m-Q8_0.gguf?download=true', 'lab/model:m-Q8_0'],
  ['https://huggingface.co/lab/model/tree/step-100', 'https://huggingface.co/lab/model/tree/step-100'],
])('%s names %s', (typed, id) => {
  expect(hubIdOf(typed)).toBe(id);
});
