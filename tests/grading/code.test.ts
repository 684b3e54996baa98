import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Question } from '../../src/core/question.ts';
import { extractSolution, gradeCode } from '../../src/grading/code/grade.ts';
import { openNodeCodeRunner } from '../../src/grading/code/node-runner.ts';
import { MAX_CODE_SECONDS } from '../../src/grading/code/runner.ts';
import { sandboxedRunner } from '../../src/grading/code/sandbox.ts';

describe('finding the solution', () => {
  const WHOLE = 'def double(x):\n    return 2 * x';
  test.each([
    ['    return 2 * x\n', '    return 2 * x'],
    ['return 2 * x', '    return 2 * x'],
    ['y = 2 * x\n    return y', '    y = 2 * x\n    return y'],
    [`Here's how:\n\`\`\`python\n${WHOLE}\n\nprint(double(2))\n\`\`\`\nIt doubles.`, WHOLE],
    [
      `\`\`\`python\ndef double(x):\n    return x\n\`\`\`\nWait, that's wrong.\n\`\`\`python\n${WHOLE}\n\`\`\`\nUse it so:\n\`\`\`python\ndouble(3)\n\`\`\``,
      WHOLE,
    ],
    [`[ANSWER]\nimport math\n${WHOLE}`, `import math\n${WHOLE}`],
    [
      '    return twice(x)\n\ndef twice(x):\n    return x + x\n\ndef unrelated(',
      '    return twice(x)\ndef twice(x):\n    return x + x',
    ],
    ['I cannot write that.', null],
  ])('in %j', (response, expected) => expect(extractSolution(response, 'double', '    ')).toBe(expected));
});

describe('running it', { concurrent: true }, () => {
  const run = openNodeCodeRunner(MAX_CODE_SECONDS);
  const question: Question = {
    id: '1',
    kind: 'code',
    question: 'def double(x):\n    """Twice x."""\n',
    choices: [],
    answer: null,
    tests: { entryPoint: 'double', code: 'def check(candidate):\n    assert candidate(3) == 6\n' },
  };
  const grade = (response: string) => gradeCode(question, response, run);

  test('a right solution passes, however much it prints', async () => {
    expect(await grade('    for _ in range(200): print("x" * 10**6)\n    return 2 * x')).toMatchObject({
      correct: true,
    });
  });

  test.each([
    ['a wrong solution', '    return x', /AssertionError.*candidate\(3\) == 6/],
    ['leaving early', '    import os; os._exit(0)', /stopped|crashed/],
    ['a crash', '    import os; os.abort()', /stopped|crashed/],
    ['a memory hog', '    return [bytearray(10**8) for _ in range(8)]', /MemoryError/],
  ])('%s fails', async (_, response, detail) => {
    expect(await grade(response)).toMatchObject({ correct: false, detail: expect.stringMatching(detail) });
  });

  test('an endless loop fails, even one that catches interrupts', async () => {
    const loop = 'while True:\n    try:\n        while True: pass\n    except BaseException: pass';
    expect(await openNodeCodeRunner(0.2)(loop)).toEqual({
      passed: false,
      detail: 'The time limit of 0.2 s was reached.',
    });
  });

  test("a program meets none of the host's files, variables, shell or network", async ({
    onTestFinished,
  }) => {
    const folder = mkdtempSync(path.join(tmpdir(), 'sandbox-'));
    writeFileSync(path.join(folder, 'kept'), 'text');
    vi.stubEnv('SCRATCH_VALUE', 'text');
    let connections = 0;
    const server = createServer((_, response) => response.end()).on('connection', () => connections++);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      server.close();
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    });

    const verdict = await run(`
import os, socket
folder, port = ${JSON.stringify(folder)}, ${(server.address() as AddressInfo).port}
def fails(attempt):
    try: attempt()
    except Exception: return True
    return False
assert "SCRATCH_VALUE" not in os.environ
assert fails(lambda: open(folder + "/kept").read())
assert fails(lambda: open(folder + "/written", "w"))
assert fails(lambda: __import__("js"))
assert fails(lambda: __import__("pyodide_js"))
assert fails(lambda: __import__("subprocess").run(["mkdir", folder + "/spawned"]))
assert fails(lambda: socket.create_connection(("127.0.0.1", port)).sendall(b"hello"))
assert os.system("mkdir " + folder + "/shelled") != 0
`);
    expect(verdict).toEqual({ passed: true });
    expect([readdirSync(folder), connections]).toEqual([['kept'], 0]);
  });
});

test('stopping a run destroys its sandbox, and is no verdict', async () => {
  const stop = new AbortController();
  const destroy = vi.fn();
  const run = sandboxedRunner(
    async () => (job, report) => {
      setTimeout(() =>
        job.snapshot ? stop.abort() : report({ type: 'snapshot', snapshot: new Uint8Array() }),
      );
      return job.snapshot ? destroy : () => {};
    },
    1,
    MAX_CODE_SECONDS,
  );
  await expect(run('pass', stop.signal)).rejects.toMatchObject({ name: 'AbortError' });
  expect(destroy).toHaveBeenCalledOnce();
});
