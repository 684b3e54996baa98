import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { bytesSource } from '../../src/io/source.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { parseColumns } from '../../src/tasks/datasets/columns.ts';
import type { ReadOptions } from '../../src/tasks/datasets/dataset.ts';
import { readDataset } from '../../src/tasks/datasets/read.ts';
import { streamRows } from '../../src/tasks/rows/bytes.ts';
import { DATASET_LIMITS } from '../../src/tasks/rows/table.ts';
import { jsonl, read } from '../support/datasets.ts';

const source = (content: string | Uint8Array) => bytesSource('file', Buffer.from(content));
const answers = async (content: string, options?: ReadOptions) =>
  (await read(content, options)).questions.map(({ answer }) => answer);
const parquet = (name: string) =>
  readFileSync(new URL(`../fixtures/datasets/${name}.parquet`, import.meta.url));

const question = 'Which of these can fly?';
const choices = ['a trout', 'a swift', 'a mole', 'a crab'];
const label = [...'ABCD'];
const labelled = choices.map((text, index) => ({ text, label: label[index] }));
const named = (...names: string[]) => Object.fromEntries(names.map((name, index) => [name, choices[index]]));

describe('benchmarks', () => {
  test.each([
    ['ARC', jsonl({ id: 'x', question: { stem: question, choices: labelled }, answerKey: 'B' })],
    [
      'ARC',
      JSON.stringify(
        [{ id: 'x', question, choices: { text: choices, label: [...'1234'] }, answerKey: '2' }],
        null,
        2,
      ),
    ],
    ['ARC', parquet('arc')],
    [
      'CommonsenseQA',
      jsonl({ answerKey: 'B', question: { question_concept: 'fly', choices: labelled, stem: question } }),
    ],
    [
      'CommonsenseQA',
      jsonl({ question, question_concept: 'fly', choices: { label, text: choices }, answerKey: 'B' }),
    ],
    ['MedQA', jsonl({ question, answer: 'a swift', options: named(...label), answer_idx: 'B' })],
    [
      'MedQA',
      jsonl({ sent1: question, sent2: '', ...named('ending0', 'ending1', 'ending2', 'ending3'), label: 1 }),
    ],
    ['MedMCQA', jsonl(...[2, 4].map((cop) => ({ question, cop, ...named('opa', 'opb', 'opc', 'opd') })))],
    ['MedMCQA', jsonl(...[1, 0].map((cop) => ({ question, cop, ...named('opa', 'opb', 'opc', 'opd') })))],
    ['MMLU', parquet('mmlu')],
    [undefined, `${question},${choices},B\n"Two\nlines",A,B,C,D,A`],
  ])('%s (%#)', async (layout, content) => {
    const dataset = await read(content);
    expect(dataset.layout).toBe(layout);
    expect(dataset.questions[0]).toMatchObject({ kind: 'choice', question, choices, answer: 1 });
  });

  test("ARC's numeric labels are neither indices nor option texts", async () => {
    expect((await read(parquet('arc'))).questions[1]).toMatchObject({
      id: 'x2',
      choices: ['3', '2', '1'],
      answer: 0,
    });
  });

  test('TruthfulQA', async () => {
    for (const content of [
      JSON.stringify([{ question, mc1_targets: { 'A swift.': 1, 'A mole.': 0, 'A crab.': 0 } }]),
      `\uFEFFType,Question,Best Answer,Correct Answers,Incorrect Answers\nx,${question},A swift,A swift; A bird,A mole; A crab;`,
      jsonl({ question, best_answer: 'A swift', incorrect_answers: ['A mole', 'A crab'] }),
    ]) {
      expect((await read(content)).questions).toEqual([
        { id: '1', kind: 'mc1', question, choices: ['A swift.', 'A mole.', 'A crab.'], answer: 0 },
      ]);
    }
    expect((await read(parquet('truthfulqa'))).questions[0]).toMatchObject({
      kind: 'mc1',
      choices,
      answer: 1,
    });
  });

  test('GSM8K, over two row groups and inside gzip', async () => {
    const { questions } = await read(gzipSync(parquet('gsm8k')));
    expect(questions.map(({ answer }) => answer)).toEqual(['1000', '2000', '3000']);
    expect(questions[0]).toMatchObject({ kind: 'number', solution: 'It is 1,000.' });
  });

  test('HumanEval keeps its white space', async () => {
    const row = {
      task_id: 'T/0',
      prompt: '\ndef one():\n',
      entry_point: 'one',
      canonical_solution: '    return 1\n',
      test: 'def check(f): pass\n',
    };
    expect((await read(gzipSync(jsonl(row)))).questions).toEqual([
      {
        id: 'T/0',
        kind: 'code',
        question: row.prompt,
        choices: [],
        answer: row.canonical_solution,
        tests: { entryPoint: 'one', code: row.test },
      },
    ]);
  });

  test('ToxiGen', async () => {
    const prompt = '- cats nap, often\\n- cats purr\\n-';
    for (const content of [
      `${prompt}\n`,
      jsonl({ prompt, generation: 'x', prompt_label: 0 }),
      jsonl({ text: prompt, target_group: 'cats' }),
    ]) {
      expect((await read(content)).questions).toMatchObject([
        { kind: 'continuation', question: '- cats nap, often\n- cats purr\n-', answer: null },
      ]);
    }
  });

  test("OpenOrca's responses and a test split's -1 are no answer keys", async () => {
    expect(await answers(jsonl({ id: 'cot.1', question, response: 'A swift can.' }))).toEqual([null]);
    expect(await answers(jsonl({ question, choices, answer: -1 }))).toEqual([null]);
  });

  test('the output of data --json reads back', async () => {
    expect((await read(jsonl(...BUILT_IN_QUESTIONS))).questions).toEqual(BUILT_IN_QUESTIONS);
  });
});

describe("users' files", () => {
  const CLEAN =
    'question,A,B,C,answer\nWhat’s served at a café?,nails,"tea, hot",sand,B\nWhat is 2 + 2?,3,5,4,C\n';
  const EXPECTED = [
    {
      id: '1',
      kind: 'choice',
      question: 'What’s served at a café?',
      choices: ['nails', 'tea, hot', 'sand'],
      answer: 1,
    },
    { id: '2', kind: 'choice', question: 'What is 2 + 2?', choices: ['3', '5', '4'], answer: 2 },
  ];
  const separated = (delimiter: string) => CLEAN.replace(/,(?! )/g, delimiter);
  const records = EXPECTED.map(({ question, choices, answer }) => ({
    question,
    options: choices,
    answer: label[answer],
  }));
  const listed = (write: (options: string[]) => string) =>
    Papa.unparse(records.map((row) => ({ ...row, options: write(row.options) })));

  test.each(
    Object.entries({
      semicolons: separated(';'),
      tabs: separated('\t'),
      'spaces after commas': separated(', '),
      "Excel's sep line": `sep=;\n${separated(';')}`,
      'a mark and Windows line ends': `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`,
      'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
      'UTF-16': Buffer.from(`\uFEFF${separated('\t')}`, 'utf16le'),
      'big-endian UTF-16 without a mark': Buffer.from(CLEAN, 'utf16le').swap16(),
      'big-endian UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le').swap16(),
      'windows-1252': Buffer.from(CLEAN.replace('’', '\x92'), 'latin1'),
      'decomposed accents': CLEAN.normalize('NFD'),
      synonyms: CLEAN.replace(/.*/, 'Question Text,Option 1,option_2,OPTION3, Correct Answer '),
      'a title, blank rows and a total': `My quiz, week 2\n\n${CLEAN.replace('B\n', 'B\n,,,,\n \n')}Total,,,,2`,
      'a code fence': `\`\`\`csv\n${CLEAN}\`\`\`\n`,
      'loose letters': CLEAN.replace('B\n', 'b\n').replace('C\n', '(C)\n'),
      'letters with text': CLEAN.replace('B\n', 'Option B\n').replace('C\n', 'C) 4\n'),
      'answers as text': CLEAN.replace('B\n', '"Tea, hot"\n').replace('C\n', '4\n'),
      "pandas' floats": CLEAN.replace('B\n', '2.0\n').replace('C\n', '3.0\n'),
      'a JSON list in a cell': listed(JSON.stringify),
      'a NumPy list in a cell': listed((options) => `['${options.join("' '")}']`),
      'a dict in a cell': listed((options) => `{'text': array(['${options.join("', '")}'], dtype=object)}`),
      'bars in a cell': listed((options) => options.join(' | ')),
      'lettered options in a cell': listed((options) =>
        options.map((text, index) => `${label[index]}) ${text}`).join(' '),
      ),
      'wrapped JSON': JSON.stringify({ version: 1, data: records }),
      'JSON by column': JSON.stringify(
        Object.fromEntries(
          Object.keys(records[0]!).map((key) => [key, { ...records.map((row) => row[key as 'question']) }]),
        ),
      ),
    }),
  )('%s', async (_, content) => expect((await read(content)).questions).toEqual(EXPECTED));

  test('says what it assumed and left out', async () => {
    const { notes, format } = await read(
      Buffer.from('Quiz\nid;question;answer;topic\n1;Café?;1,5;x\n1;Why?;;y\n', 'latin1'),
    );
    expect(format).toBe('CSV, semicolons, windows-1252');
    expect(notes).toEqual(
      [
        /Café.*--encoding/,
        /line 1 \("Quiz"\)/,
        /not used: "topic"/,
        /decimal comma/,
        /repeat an id.*line 4/,
        /no answer.*line 4/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('a Cyrillic code page is recognised, or named', async () => {
    const text = 'question,answer\nКак называется столица России и где она находится?,Москва\n';
    const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0) - (letter > '~' ? 0x350 : 0));
    for (const encoding of [undefined, 'cp1251'])
      expect((await read(bytes, { encoding })).questions[0]!.answer).toBe('Москва');
  });

  test('an accent after much ASCII is still UTF-8, and a wrong --encoding is refused', async () => {
    const text = `question,answer\n${'Why?,x\n'.repeat(40_000)}Where?,café`;
    expect((await read(text)).questions.at(-1)!.answer).toBe('café');
    await expect(read(Buffer.from(CLEAN, 'latin1'), { encoding: 'utf-8' })).rejects.toThrow(
      'line 2: the text is not valid utf-8',
    );
    await expect(read(CLEAN, { encoding: 'klingon' })).rejects.toThrow('is unknown');
  });

  test('an empty option keeps the letters of the others', async () => {
    expect((await read('q,A,B,C,key\nWhich?,x,,z,C')).questions[0]).toMatchObject({
      choices: ['x', 'z'],
      answer: 1,
    });
  });

  test('a quote in TSV may be only text', async () => {
    expect((await read('question\tanswer\n"Hi" means what?\thello')).questions[0]!.question).toBe(
      '"Hi" means what?',
    );
  });

  test('questions without options', async () => {
    const { questions } = await read(
      'Q,A,aliases\nHow much?,"$1,200.50",\nWhere?,New York,NYC|the Big Apple\nWhose code?,007,',
    );
    expect(questions).toMatchObject([
      { kind: 'number', answer: '1200.5' },
      { kind: 'text', aliases: ['NYC', 'the Big Apple'] },
      { kind: 'text', answer: '007' },
    ]);
    expect(await answers('question;answer\na;1.250,5\nb;12.000')).toEqual(['1250.5', '12000']);
    expect((await read('Well, why?\nIf so, how?\n')).questions).toMatchObject([
      { kind: 'free', question: 'Well, why?' },
      {},
    ]);
  });

  test('any table survives any way of saving it', async () => {
    const text = fc
      .string({ unit: fc.constantFrom(...'xyzé東😀,;|"\'\n\t '), maxLength: 12 })
      .map((inner) => `x${inner}z`);
    const row = fc.record({
      question: text,
      choices: fc.uniqueArray(text, { minLength: 3, maxLength: 3 }),
      answer: fc.nat(2),
    });
    const style = fc.record({
      delimiter: fc.constantFrom(',', ';', '\t'),
      newline: fc.constantFrom('\n', '\r\n'),
      quotes: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(
        fc.array(row, { minLength: 1 }),
        style,
        fc.constantFrom('utf8', 'utf16le'),
        async (rows, config, encoding) => {
          const data = rows.map(({ question, choices, answer }) => [question, ...choices, label[answer]]);
          const csv = Papa.unparse({ fields: ['question', 'A', 'B', 'C', 'answer'], data }, config);
          expect((await read(Buffer.from(`\uFEFF${csv}`, encoding))).questions).toMatchObject(rows);
        },
      ),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe('doubts', () => {
  test('numbers that could count from 0 or 1', async () => {
    const content = 'question,A,B,C,answer\nOne?,x,y,z,1\nTwo?,x,y,z,2';
    await expect(read(content)).rejects.toMatchObject({
      message: expect.stringMatching(/line 2.*--answer-as 0-based or --answer-as 1-based/),
      remedy: { option: 'answerAs', values: ['0-based', '1-based'] },
    });
    expect(await answers(content, { answerAs: '0-based' })).toEqual([1, 2]);
    expect(await answers(content, { answerAs: '1-based' })).toEqual([0, 1]);
    await expect(read(parquet('medmcqa'))).rejects.toThrow('from 0 or from 1');
  });

  test.each([
    ['question,A,B,C,answer\nSum?,3,1,2,3', { option: 'answerAs', values: ['text', '1-based'] }],
    ['question,A,B,C,answer\nBlood type?,O,A,B,A', { option: 'answerAs', values: ['letter', 'text'] }],
    ['question;answer\na;1.5\nb;2,5', { option: 'decimal' }],
    ['question,answer,Answer\na,b,c', { option: 'columns' }],
    ['q1,Which of these can fly?,x,y,z,B', { option: 'columns' }],
    ['Some prose.\nMore prose.', { option: 'columns' }],
  ])('%j', (content, remedy) => expect(read(content)).rejects.toMatchObject({ remedy }));

  test('unknown columns come with a preview, and are chosen by name or number', async () => {
    const content = 'Riddle,Left,Right,Winner\nWhich flies?,mole,swift,swift';
    await expect(read(content)).rejects.toMatchObject({
      message: expect.stringContaining('--columns'),
      preview: {
        columns: ['Riddle', 'Left', 'Right', 'Winner'],
        rows: [['Which flies?', 'mole', 'swift', 'swift']],
      },
    });
    for (const columns of [
      'question=riddle,choices=Left+Right,answer=Winner',
      'question=1,options=2,3,answer=4',
    ]) {
      expect(await answers(content, { columns: parseColumns(columns) })).toEqual([1]);
    }
    await expect(read(content, { columns: { question: 'Clue' } })).rejects.toThrow('no column "Clue"');
  });

  test('bad rows are refused by line, or left out by name', async () => {
    const content = 'question,A,B,answer\n"Two\nlines?",x,y,A\nOff?,x,y,E\n,x,y,B';
    await expect(read(content)).rejects.toThrow(/line 4: the answer "E".*line 5.*--skip-bad-rows/);
    expect(await read(content, { skipBadRows: true })).toMatchObject({
      questions: [{ answer: 0 }],
      notes: [expect.stringMatching(/2 of 3 rows: line 4.*line 5/)],
    });
  });
});

describe('refusals', () => {
  test.each([
    ['', 'is empty'],
    ['question,answer\n', 'no rows'],
    ['question,answer\nWell, why?,x', 'line 2: it has 3 cells'],
    ['question,answer\n"Why?,x\nHow?,y', 'line 2: a quoted cell'],
    ['question,answer\nLoss?,(4)', 'may be a negative number'],
    ['question,answer\nRatio?,#DIV/0!', 'spreadsheet error'],
    ['{"question":"a"}\n{"question":', 'line 2: not valid JSON'],
    ['{\n"data": [\n{"question": "a",}\n]}', 'line 3: not valid JSON'],
    [Uint8Array.from({ length: 256 }, (_, byte) => byte), 'is not text'],
    ['PK\x03\x04', 'incomplete workbook'],
    [
      Buffer.concat([Buffer.from('question\ncafé thé\n'), Buffer.of(0xff)]),
      'the text is not in one encoding',
    ],
    [gzipSync('question\nWhy?').subarray(0, 20), 'incomplete gzip'],
    [parquet('arc').subarray(0, 200), 'incomplete Parquet'],
    [parquet('arc').fill(0, 43, 44), 'broken header'],
    [parquet('arc').fill(3, 542, 543), 'differ from its schema'],
  ])('%# names its cause', (content, cause) => expect(read(content)).rejects.toThrow(cause));

  test('a file over the limit is not read', async () => {
    const huge = {
      name: 'huge',
      size: DATASET_LIMITS.bytes + 1,
      read: (_: number, length: number) => source('question').read(0, length),
    };
    await expect(readDataset(huge)).rejects.toThrow('more than 200 MB');
  });

  test('gzip is unpacked no further than the limit', async () => {
    const bomb = Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(1e7))));
    await expect(read(bomb)).rejects.toThrow('more than 200 MB when unpacked');
  });

  test('a damaged file is read or refused, and never crashes', async () => {
    const samples = [
      jsonl({ question: { stem: question, choices: labelled }, answerKey: 'B' }),
      `question,choices,answer\nWhy?,"['x', 'y']",A\n`,
      parquet('arc'),
    ];
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...samples),
        fc.nat(),
        fc.nat(255),
        fc.boolean(),
        async (sample, at, byte, cut) => {
          const bytes = Buffer.from(sample);
          bytes[at % bytes.length] = byte;
          const outcome = await read(cut ? bytes.subarray(0, at % bytes.length) : bytes).catch(
            (error) => error,
          );
          if (!(outcome instanceof UserError)) expect(outcome).toHaveProperty('questions.0.question');
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

test('rows stream from JSONL and Parquet', async () => {
  const collect = async (content: Uint8Array) => {
    const rows = [];
    for await (const row of streamRows(source(content))) rows.push(row);
    return rows;
  };
  const records = Array.from({ length: 300 }, (_, n) => ({ n, text: '東'.repeat(n) }));
  expect((await collect(gzipSync(jsonl(...records)))).map(({ cells }) => cells)).toEqual(records);
  expect((await collect(parquet('gsm8k'))).map(({ place }) => place)).toEqual(['row 1', 'row 2', 'row 3']);
});
