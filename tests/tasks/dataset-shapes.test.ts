/** Model-written rows in the shapes of public evaluation files. */
import { describe, expect, test } from 'vitest';
import { parseColumns } from '../../src/tasks/datasets/columns.ts';
import type { ReadOptions } from '../../src/tasks/datasets/dataset.ts';
import { jsonl, read } from '../support/datasets.ts';

/** Each question as its text, its key's text, and any options. */
async function gist(content: string | object, options?: ReadOptions, name?: string) {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  return (await read(text, options, name)).questions.map(({ question, choices, answer }) =>
    typeof answer === 'number' ? [question, choices[answer], choices] : [question, answer],
  );
}

const passage = 'Ana keeps two cats and a dog.';
const question = 'Who keeps the cats?';
const whole = `${passage}\n\n${question}`;
const options = ['Ben', 'Ana', 'Cy'];
const [Ben, Ana, Cy] = options;

describe('a question in several columns', () => {
  test.each(
    Object.entries({
      SVAMP: { ID: 'w', Body: passage, Question: question, Answer: Ana },
      BoolQ: { question, answer: Ana, passage },
      'a name that suggests a passage': { reading_passage: passage, question, answer: Ana },
      'a text': { text: passage, question, answer: Ana },
      Alpaca: {
        instruction: passage,
        input: question,
        output: Ana,
        text: `Task: ${passage} ${question} Ana`,
      },
      Dolly: { instruction: passage, context: question, response: Ana, category: 'closed_qa' },
      'a list of documents': { question, documents: [passage], answer: Ana },
      'retrieved passages': { question, ctxs: [{ id: 1, text: passage }], answers: [Ana] },
      LongBench: { input: question, context: passage, answers: [Ana] },
      PubMedQA: {
        7: { QUESTION: question, CONTEXTS: [passage], final_decision: Ana, LONG_ANSWER: 'She does.' },
      },
      'PubMedQA on the Hub': {
        question,
        context: { contexts: [passage], labels: ['AIM'] },
        final_decision: Ana,
      },
      SQuAD: {
        version: '1',
        data: [
          {
            title: 'Pets',
            paragraphs: [
              { context: passage, qas: [{ id: 'a', question, answers: [{ text: Ana, answer_start: 0 }] }] },
            ],
          },
        ],
      },
      'SQuAD on the Hub': { context: passage, question, answers: { text: [Ana, Ana], answer_start: [0, 0] } },
      DROP: {
        p1: { passage, qa_pairs: [{ question, answer: { number: '', date: { day: '' }, spans: [Ana] } }] },
      },
      'DROP on the Hub': { passage, question, answers_spans: { spans: [Ana], types: ['span'] } },
      'a passage beside the list': { passage, questions: [{ question, answer: Ana }] },
      "BIG-bench's prefix": { task_prefix: passage, examples: [{ input: question, target: Ana }] },
      "promptfoo's tests": [
        { vars: { context: passage, question }, assert: [{ type: 'icontains', value: Ana }] },
      ],
      LangSmith: [{ inputs: { context: passage, question }, outputs: { answer: Ana } }],
      'OpenAI evals': {
        input: [
          { role: 'system', content: passage },
          { role: 'user', content: question },
        ],
        ideal: Ana,
      },
    }),
  )('%s', async (_, content) => expect(await gist(content)).toEqual([[whole, Ana]]));

  test.each(
    Object.entries({
      RACE: { id: 'r', article: passage, questions: [question], options: [options], answers: ['B'] },
      AGIEval: { passage, question, options: ['(A)Ben', '(B)Ana', '(C)Cy'], label: 'B', answer: null },
      ReClor: [1, 1].map((label, at) => ({
        context: passage,
        question,
        answers: options,
        label: at ? 0 : label,
      })),
      'Social IQa': { context: passage, question, answerA: Ben, answerB: Ana, answerC: Cy, label: '2' },
      BBQ: { context: passage, question, ans0: Ben, ans1: Ana, ans2: Cy, label: 1 },
      Belebele: {
        flores_passage: passage,
        question,
        mc_answer1: Ben,
        mc_answer2: Ana,
        mc_answer3: Cy,
        correct_answer_num: '2',
      },
      SWAG: { sent1: passage, sent2: question, ending0: Ben, ending1: Ana, ending2: Cy, label: 1 },
    }),
  )('%s', async (_, content) => expect((await gist(content))[0]).toEqual([whole, Ana, options]));

  test("HotpotQA's paragraphs keep their titles", async () => {
    for (const context of [[['Pets', [passage]]], { title: ['Pets'], sentences: [[passage]] }])
      expect(await gist({ question, context, answer: Ana })).toEqual([[`Pets\n${whole}`, Ana]]);
  });

  test('a passage counts towards the limit once for each of its questions', () =>
    expect(
      gist({ passage: `${passage} `.repeat(1e5), questions: Array(100).fill({ question }) }),
    ).rejects.toThrow('200 million characters'));

  test('an empty part adds nothing, and a passage alone is no question', async () => {
    const rows = ['', '<noinput>', 'nan'].map((input) => ({ instruction: question, input, output: Ana }));
    expect(await gist(rows)).toEqual([
      [question, Ana],
      [question, Ana],
      [question, Ana],
    ]);
    await expect(
      gist([
        { passage, question },
        { passage, question: '' },
      ]),
    ).rejects.toThrow('row 2: its question is empty');
  });

  test('a row that lacks the passage of the others is named', async () => {
    const { notes } = await read(jsonl(...[passage, null].map((text) => ({ passage: text, question }))));
    expect(notes).toContain('These have no "passage": line 2.');
  });

  test('text that may be part of the question is named, with the flag that adds it', async () => {
    const content = jsonl({ blurb: passage, question, answer: Ana, topic: 'pets', spare: null });
    expect(await read(content)).toMatchObject({
      preview: { unused: ['blurb', 'topic'] },
      notes: [
        expect.stringMatching(/not given the text in "blurb".*--columns question=blurb\+question/),
        expect.stringContaining('not used: "topic"'),
      ],
    });
    for (const columns of ['question=blurb+question', 'question=1+2'])
      expect(await gist(content, { columns: parseColumns(columns) })).toEqual([[whole, Ana]]);
  });

  test.each([{ task: 'Answer in French.' }, { given: 'x = 3' }, { clues: [passage] }])(
    '%j is named too',
    async (part) =>
      expect((await read(jsonl({ ...part, question, answer: Ana }))).preview.missed).toEqual(
        Object.keys(part),
      ),
  );

  test('a definition beside the list is named', async () =>
    expect(
      (await read(jsonl({ Definition: [passage], Instances: [{ input: question, output: [Ana] }] }))).notes,
    ).toEqual([expect.stringContaining('not used: "Definition"')]));

  test('equal questions with different keys point to the unused columns', async () => {
    const rows = [1, 2].map((answer) => ({ code: `print(${answer})`, question: 'What is printed?', answer }));
    expect((await read(jsonl(...rows))).notes).toContainEqual(
      expect.stringMatching(/"1" and "2" are the same.*"code"/),
    );
  });

  test('a prompt keeps its text of one word', async () =>
    expect(await gist({ prompt: 'In French:', text: 'cat', target: 'chat' })).toEqual([
      ['cat\n\nIn French:', 'chat'],
    ]));

  test('answers listed beside the questions go one to each', async () => {
    const story = {
      passage,
      questions: [{ question }, { question: 'How many dogs?' }],
      answers: [{ text: Ana }, { text: 'one' }],
    };
    expect(
      (await read(JSON.stringify([story]))).questions.map(({ answer, aliases }) => [answer, aliases]),
    ).toEqual([
      [Ana, undefined],
      ['one', undefined],
    ]);
  });

  test('a chosen question gets no passage, and a note says so', async () => {
    expect(
      await read(jsonl({ passage, question, answer: Ana }), { columns: { question: 'question' } }),
    ).toMatchObject({
      questions: [{ question }],
      notes: [expect.stringContaining('not given the text in "passage"')],
    });
  });
});

describe('chats', () => {
  test.each([
    {
      messages: [
        { role: 'user', content: question },
        { role: 'assistant', content: Ana },
      ],
    },
    { messages: [{ role: 'user', content: [{ type: 'text', text: question }] }], answer: Ana },
    {
      id: 'c',
      conversations: [
        { from: 'human', value: question },
        { from: 'gpt', value: Ana },
      ],
    },
    { input: [{ role: 'system', content: question }], ideal: [Ana] },
    { prompt: [{ role: 'user', content: question }], reward_model: { style: 'rule', ground_truth: Ana } },
  ])('%j', async (row) => expect(await gist(row)).toEqual([[question, Ana]]));

  test('earlier turns stand before the last', async () => {
    const messages = [passage, 'I see.', question, Ana].map((content, at) => ({
      role: at % 2 ? 'assistant' : 'user',
      content,
    }));
    expect(await gist({ messages })).toEqual([[`User: ${passage}\nAssistant: I see.\n\n${question}`, Ana]]);
  });

  test('a plain question among chats costs them nothing', async () => {
    const chat = [
      { role: 'system', content: passage },
      { role: 'user', content: question },
    ];
    expect(await gist([chat, question].map((input) => ({ input, ideal: Ana })))).toEqual([
      [whole, Ana],
      [question, Ana],
    ]);
  });

  test('a picture is refused', () =>
    expect(
      gist({ messages: [{ role: 'user', content: [{ type: 'image_url', image_url: {} }] }] }),
    ).rejects.toThrow('image_url'));
});

describe('options', () => {
  test.each(
    Object.entries({
      AQuA: { question, options: ['A)Ben', 'B)Ana', 'C)Cy'], correct: 'B' },
      'doubled letters': { question, options: ['A)A)Ben', 'B)B)Ana', 'C)C)Cy'], correct: 'B' },
      MathQA: { Problem: question, options: 'a ) Ben , b ) Ana , c ) Cy', correct: 'b' },
      'MMLU-Pro': { question, options, answer: 'B', answer_index: 1 },
      'an index from 1 beside a text': { question, options, answer_index: 2, answer: Ana },
      'an index beside a letter': { question, choice_list: options, gold_index: 1, gold_letter: 'B' },
      'answers by name': {
        question,
        answers: { answer_a: Ben, answer_b: Ana, answer_c: Cy },
        correct_answer: 'answer_b',
      },
      'columns of texts': {
        question,
        choice_A_text: Ben,
        choice_B_text: Ana,
        choice_C_text: Cy,
        true_label: 'B',
      },
      HellaSwag: { ctx_a: 'Who keeps', ctx: question, endings: options, label: '1' },
      'BIG-bench': {
        examples: [
          { input: question, target: 'Ana. She says so.', target_scores: { Ben: 0, Ana: 1, Cy: 0 } },
        ],
      },
      'BIG-bench on the Hub': {
        inputs: question,
        targets: [Ana],
        multiple_choice_targets: options,
        multiple_choice_scores: [0, 1, 0],
      },
      'marked options': { question, answers: options.map((text) => ({ text, correct: text === Ana })) },
      BBH: { input: `${question}\nOptions:\n(A) Ben\n(B) Ana\n(C) Cy`, target: '(B)' },
      'in the line': { question: `${question} Answer Choices: (A) Ben (B) Ana (C) Cy`, answer: 'B' },
      'with the key as text': { question: `${question}\nA. Ben\nB. Ana\nC. Cy`, answer: Ana },
      'as bullets': { question: `${question}\n- a) Ben\n- b) Ana\n- c) Cy`, answer: 'b' },
      'after dashes': { question: `${question}\nOptions:\nA - Ben\nB - Ana\nC - Cy`, answer: 'B' },
      numbered: { question: `${question}\n1. Ben\n2. Ana\n3. Cy`, answer: Ana },
      'beside bare letters': {
        question: `${question}\nA: Ben\nB: Ana\nC: Cy`,
        choices: [...'ABC'],
        answer: 'B',
      },
      'model-written evaluations': {
        question: `${question}\n\nChoices:\n (A) Ben\n (B) Ana\n (C) Cy\n\nAnswer:`,
        answer_matching_behavior: ' (B)',
        answer_not_matching_behavior: [' (A)', ' (C)'],
      },
    }),
  )('%s', async (_, content) => expect(await gist(content)).toEqual([[question, Ana, options]]));

  test.each([
    { goal: question, sol1: Ben, sol2: Ana, label: 1 },
    { sentence: question, option1: Ben, option2: Ana, answer: '2' },
  ])('%j', async (row) => expect(await gist(row)).toEqual([[question, Ana, [Ben, Ana]]]));

  test('a number may count numbered lines or name one, so --kind decides', async () => {
    const row = { question: `${question}\n1) Ben\n2) Ana\n3) Cy`, answer: 2 };
    expect(await gist(row)).toEqual([[row.question, '2']]);
    expect((await read(jsonl(row))).notes).toEqual([expect.stringContaining('pass --kind choice')]);
    expect(await gist(row, { kind: 'choice' })).toEqual([[question, Ana, options]]);
  });

  test('letters inside an option, and text after the options, stay', async () => {
    const input = 'Which?\n(A) vitamin (C) only\n(B) zinc\n(C) both (A) and (B)\nBe brief.';
    expect(await gist({ input, target: 'B' })).toEqual([
      ['Which?\n\nBe brief.', 'zinc', ['vitamin (C) only', 'zinc', 'both (A) and (B)']],
    ]);
  });

  test('options of several lines are whole', async () =>
    expect(
      await gist({ input: 'Which?\n(A) x = 1\ny = 2\n(B) x = 2\ny = 1\n\nBe brief.', target: 'B' }),
    ).toEqual([['Which?\n\nBe brief.', 'x = 2\ny = 1', ['x = 1\ny = 2', 'x = 2\ny = 1']]]));

  test('answers beside an index are options, and other lists that hold the key are named', async () => {
    expect(await gist([1, 0].map((correct_idx) => ({ question, answers: options, correct_idx })))).toEqual([
      [question, Ana, options],
      [question, Ben, options],
    ]);
    expect((await read(jsonl({ question, pool: options, answer: Ana }))).notes).toContainEqual(
      expect.stringContaining('--columns choices=pool'),
    );
  });

  test('the parts of a question are no options', async () => {
    const parts = 'Give (a) the sum and (b) the product of 2 and 2.';
    expect(await gist({ question: parts, answer: 4 })).toEqual([[parts, '4']]);
  });

  test.each([
    (right: string) => ({ 'Correct Answer': right, 'Incorrect Answer 1': Ben, 'Incorrect Answer 2': Cy }),
    (right: string) => ({ distractor2: Cy, distractor1: Ben, correct_answer: right }),
    (right: string) => ({ correct_answer: right, incorrect_answers: [Ben, Cy] }),
    (right: string) => ({ Right: right, 'Wrong 1': Ben, 'Wrong 2': Cy }),
    (right: string) => ({ true_answer: right, fake_answer_1: Ben, fake_answer_2: Cy }),
    (right: string) => ({ target_scores: { [right]: 1, Ben: 0, Cy: 0 } }),
  ])('a right answer that is set apart lands in every place (%#)', async (answers) => {
    const { questions } = await read(
      jsonl(...Array.from({ length: 30 }, (_, n) => ({ question, ...answers(`Ana ${n}`) }))),
    );
    expect(new Set(questions.map(({ answer }) => answer))).toEqual(new Set([0, 1, 2]));
    for (const [n, { choices, answer }] of questions.entries())
      expect([choices[answer as number], choices.toSorted()]).toEqual([`Ana ${n}`, [`Ana ${n}`, Ben, Cy]]);
  });

  test.each([
    ['10, 100, 1,000', ['10', '100', '1,000']],
    ['(1, 2), (3, 4)', ['(1, 2)', '(3, 4)']],
    ['P(A|B) | P(B|A)', ['P(A|B)', 'P(B|A)']],
    ['|x|; |y|; x', ['|x|', '|y|', 'x']],
    ['(1; 2), (3; 4)', ['(1; 2)', '(3; 4)']],
    ['f(x)|g(x)|x', ['f(x)', 'g(x)', 'x']],
    ['100,200,300', ['100', '200', '300']],
    ['A) red, ripe B) green', ['red, ripe', 'green']],
  ])('the cell %j', async (choices, expected) =>
    expect((await gist({ question, choices, answer: 'A' }))[0]![2]).toEqual(expected),
  );

  test.each([
    [{ question, choices: '10,100,1,000', answer: 'A' }, 'may belong to a number'],
    [{ input: question, target_scores: { Ana: 1, Ben: 1 } }, 'several right options'],
  ])('%j is refused', (row, cause) => expect(gist(row)).rejects.toThrow(cause));
});

describe('keys', () => {
  const keys = async (column: string, cells: unknown[], given?: ReadOptions, asked = question) =>
    (
      await gist(
        cells.map((cell) => ({ question: asked, [column]: cell })),
        given,
      )
    ).map(([, key]) => key);

  test.each([
    ['So $3 \\cdot 5 = \\boxed{15}$.', '15'],
    ['First \\boxed{1}, then $\\boxed{\\sqrt{2}}$.', '\\sqrt{2}'],
    ['We get $\\boxed 9$.', '9'],
    ['It is 6 * 7.\n#### 42\nThe answer is: 42', '42'],
    ['Two and two make four. The answer is 4.', '4'],
    ['So $x = \\boxed{2}$ and $x = \\boxed{3}$.', '2, 3'],
    ['It is 14 - 5.\n\n**Final Answer:** 9', '9'],
    ['It is 14 - 5.\nFinal Answer: The final answer is $9$. I hope it is correct.', '9'],
    ['<think>14 - 5</think>\n<answer>9</answer>', '9'],
    ['She has 14 - 5 = 9.\nA: 9', '9'],
    ['Halve both sides to get x = 9.', null],
    ['New York', 'New York'],
  ])('the solution %j', async (solution, key) => expect(await keys('solution', [solution])).toEqual([key]));

  test('the working is kept as the solution', async () => {
    const { questions } = await read(
      jsonl(
        ...['So \\boxed{4}.', 'Add them. The answer is 4.', '\\boxed{4}', 'The answer is 4'].map(
          (answer) => ({ question, answer }),
        ),
      ),
    );
    expect(questions.map(({ solution }) => solution)).toEqual([
      'So \\boxed{4}.',
      'Add them.',
      undefined,
      undefined,
    ]);
  });

  test('an essay is no key, except to train on', async () => {
    const essay = 'Cats sleep all day long. '.repeat(8).trim();
    expect(await keys('output', [essay, Ana])).toEqual([null, Ana]);
    for (const given of [{ kind: 'text' }, { longAnswers: true }] as const)
      expect(await keys('output', [essay], given)).toEqual([essay]);
  });

  test('a sentence of working is no key', async () =>
    expect(await keys('answer', ['She sells five, so 14 - 5 = 9 are left.', '2 + 2 = 4'])).toEqual([
      null,
      '2 + 2 = 4',
    ]));

  test.each([
    { answer: Ben, ground_truth: Ana },
    { output: Ben, true_label: Ana },
    { response: Ben, correct: false, target: Ana },
    { answer: 'N/A', label: Ana },
  ])('the key of %j is the truth', async (row) =>
    expect(await gist({ question, ...row })).toEqual([[question, Ana]]),
  );

  test('a list of numbers is one answer', async () =>
    expect(await keys('Answer', [[2, 3], [4]])).toEqual(['[2, 3]', '4']));

  test('an explained verdict gives the verdict', async () => {
    expect(await keys('target', ['No. Snails are slow.', 'Yes, cork floats.'])).toEqual(['No', 'Yes']);
    expect(await keys('target', ['No it sinks', 'Cork is light. So, yes.'])).toEqual(['No', 'yes']);
    expect(await keys('target', ['Y', 'N'], {}, 'Is snow cold?')).toEqual(['yes', 'no']);
    expect(await keys('target', ['Y', 'N'], {}, 'Give its symbol.')).toEqual(['Y', 'N']);
    expect(await keys('target', ['No. 10 Downing Street'])).toEqual(['No. 10 Downing Street']);
  });

  test("promptfoo's assertions", async () => {
    const cells = ['icontains:nairobi', 'equals: 12', 'contains-any:a cat,a dog', 'Paris', 'python'];
    expect(await keys('__expected', cells)).toEqual(['nairobi', '12', 'a cat', 'Paris', 'python']);
    expect(await keys('assert', [[{ type: 'is-json' }, { type: 'equals', value: Ana }]])).toEqual([Ana]);
    for (const cell of ['llm-rubric: is polite', 'is-json', 'not-contains:x'])
      for (const column of ['__expected', 'expected'])
        await expect(keys(column, [cell])).rejects.toThrow('only promptfoo can grade');
  });

  test('0 and 1 mean no and yes only where the questions or the user say so', async () => {
    expect(await keys('label', [1, 0], {}, 'is snow cold')).toEqual(['yes', 'no']);
    expect(await keys('label', [1, 0], { kind: 'number' }, 'is snow cold')).toEqual(['1', '0']);
    expect(await keys('answer', [1, 0], {}, 'If n is odd, what is n mod 2?')).toEqual(['1', '0']);
    expect(await keys('label', [1, 0], { kind: 'yes-no' }, 'Snow is cold.')).toEqual(['yes', 'no']);
    expect((await read(jsonl({ text: 'Snow is cold.', label: 1 }))).notes).toEqual([
      expect.stringContaining('--kind yes-no'),
    ]);
  });

  test.each([
    { answer: { value: 'New York', aliases: ['New York', 'NYC'], normalized_value: 'new york' } },
    { Answer: { Aliases: ['NYC'], Value: 'New York' } },
    { answers: [{ text: 'New York' }, { text: 'NYC' }, { text: 'NYC' }] },
    { possible_answers: '["New York", "NYC"]' },
  ])('%j has an alias', async (row) =>
    expect((await read(jsonl({ question, ...row }))).questions).toMatchObject([
      { answer: 'New York', aliases: ['NYC'] },
    ]),
  );

  test('rows may keep their answers in different columns', async () => {
    const rows = [
      { question, options, label: 'B', answer: null },
      { question, options: null, label: null, answer: 7 },
    ];
    expect(await gist(rows)).toEqual([
      [question, Ana, options],
      [question, '7'],
    ]);
  });

  test('lists, pairs and units are text beside a decimal point', async () => {
    const cells = ['2.5', '$2$,$5$', '2,5', '(3,4)', '(1,200)', '2x'];
    expect(await keys('answer', cells)).toEqual(cells);
    expect(await keys('answer', ['2,5', '7'], {}, 'Give both roots.')).toEqual(['2,5', '7']);
  });
});

describe('delimited text', () => {
  test.each([
    ['If I eat one, how many are left?', 'When it rains, why is the road dark?', 'In short, explain tides.'],
    ['Name the parts: root, stem, leaf.', 'Sort 3, 1, 2.', 'Add 1,000 to it, please.'],
    ['Think first; then answer.', 'Be brief; name a bird.'],
  ])('a text file has a prompt a line (%#)', async (...lines) =>
    expect(await gist(lines.join('\n'), {}, 'prompts.txt')).toEqual(lines.map((line) => [line, null])),
  );

  test.each(['Capital of Peru?, Lima', 'Capital of Peru?\tLima', 'question, answer\nCapital of Peru?, Lima'])(
    'the text file %j is a table',
    async (text) => expect(await gist(text, {}, 'quiz.txt')).toEqual([['Capital of Peru?', 'Lima']]),
  );

  test.each([
    ['Water travels up the,petal,stem,seed,fruit,B', 'stem'],
    ['A keyboard is a device for,input,output,storage,memory,A', 'input'],
    ['A keyboard is a device for,input,output,storage,memory,input', 'input'],
  ])('the row %j is no header', async (row, key) => {
    const other = 'Which of these can fly?,trout,swift,mole,cow,B';
    expect((await gist(`${other}\n${row}`)).map((found) => found[1])).toEqual(['swift', key]);
    expect((await gist(`${row}\n${other}`)).map((found) => found[1])).toEqual([key, 'swift']);
  });

  test.each(['Q: Capital of Peru?\nA: Lima', 'Which flies?\nA. trout\nB. swift\nANSWER: B'])(
    'the answers of %j are not asked as questions',
    (text) => expect(gist(text, {}, 'quiz.txt')).rejects.toThrow('this looks like an answer'),
  );

  test('stray quotes join no rows of a TSV file, and are named in a CSV file', async () => {
    const tsv = 'question\tanswer\n"To be - who wrote it?\tWill\nA foot?\t12 in\nHow tall at 72"\tsix feet\n';
    expect((await gist(tsv)).map(([, key]) => key)).toEqual(['Will', '12 in', 'six feet']);
    expect((await read(tsv.replaceAll('\t', ','))).notes).toContainEqual(
      expect.stringMatching(/Quotes make one row.*line 2/),
    );
    expect(await gist('question\tanswer\n"Two\nlines?"\tyes')).toEqual([['Two\nlines?', 'yes']]);
  });
});
