import { describe, expect, it } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { runSchema, tokenCost } from '../../src/core/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { METHOD_NAMES, methodOf } from '../../src/methods/table.ts';
import { render } from '../support/scripted-engine.ts';
import { scriptedRun } from '../support/scripted-run.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';

const ASK = '<user>Q<end><assistant>';
const DRAFT = { text: 'abcdef', surprisals: [0, 0, 3, 3, 0, 0] };
const reply = (prompt, { steer }) =>
  steer ? 'S' : /Q<end><assistant>(\[THOUGHT\])?$/.test(prompt) ? DRAFT : '!';
const FIRES = { window: 2, tau: 2 };
const afterDraft = (draft) => [
  `${ASK}${draft}<end><user>check<end><assistant>Hm`,
  `${ASK}${draft}<end><user>check<end><assistant>Hm!<end><user>again<end><assistant>`,
];

describe('what each method asks', () => {
  const shots = [
    { question: 'steps P', answer: 'p' },
    { question: 'steps Q', answer: 'given away' },
  ];
  const trace = `${ASK}[THOUGHT]abcd<end>[CRITIQUE]`;
  const review = '<user>review Q "abcdef"<end><assistant>';

  it.each([
    [{ method: 'vanilla' }, [ASK], ['abcdef'], null],
    [{ method: 'vanilla', system: 'S' }, [`<system>S<end>${ASK}`], ['abcdef'], null],
    [
      { method: 'cot', shots },
      ['<user>steps P<end><assistant>p<end><user>steps Q<end><assistant>'],
      ['abcdef'],
      null,
    ],
    [{ method: 'wait' }, [ASK, `${ASK}abcdef<end><assistant>Wait,`], ['abcdef', 'Wait,!'], null],
    [{ method: 'reflect' }, [ASK, review], ['abcdef', '!'], null],
    [{ method: 'always' }, [ASK, ...afterDraft('abcdef')], ['abcdef', 'Hm!', '!'], null],
    [{ method: 'utd', window: 2, tau: 3 }, [ASK], ['abcdef'], null],
    [{ method: 'utd', ...FIRES }, [ASK, ...afterDraft('abcd')], ['abcd', 'Hm!', '!'], 3],
    [{ method: 'utd', ...FIRES, halt: 'end' }, [ASK, ...afterDraft('abcdef')], ['abcdef', 'Hm!', '!'], 3],
    [
      { method: 'utd', window: 2, tau: 2.5, signal: 'entropy' },
      [ASK, ...afterDraft('abc')],
      ['abc', 'Hm!', '!'],
      2,
    ],
    [
      { method: 'utd', ...FIRES, protocol: 'trained' },
      [`${ASK}[THOUGHT]`, trace, `${trace}!<end>[ANSWER]`],
      ['abcd', '!', '!'],
      3,
    ],
    [{ method: 'steer' }, [ASK, review, ASK], ['S'], null],
    [{ method: 'utd-steer', window: 2, tau: 3 }, [ASK], ['abcdef'], null],
    [{ method: 'utd-steer', ...FIRES }, [ASK, ASK, review, ASK], ['abcd', 'S'], 3],
  ])('%j', async (settings, contexts, texts, firedAt) => {
    const { run, asked } = await scriptedRun(settings, { reply });
    expect(asked).toEqual(contexts);
    expect(run.phases.map(({ text }) => text)).toEqual(texts);
    expect(run.firedAt).toBe(firedAt);
    expect(render(run.promptIds)).toBe(contexts[0]);
    expect(runSchema.parse(JSON.parse(JSON.stringify(run)))).toEqual(run);
  });
});

describe('tokens', () => {
  it('leaves out forced text, end tokens and the ghost', async () => {
    const { run } = await scriptedRun({ method: 'utd', ...FIRES }, { reply, options: { keepDraft: true } });
    expect(run.phases.map(({ kind }) => kind)).toEqual(['thought', 'critique', 'answer']);
    expect(run.ghost.tokens.map(({ text }) => text)).toEqual(['e', 'f']);
    expect(tokenCost(run)).toBe(4 + 1 + 1);
  });

  it('stops generating at the halt where nothing needs the rest', async () => {
    const { calls } = await scriptedRun({ method: 'utd', ...FIRES }, { reply });
    expect(calls('generate')[0].yielded).toBe(4);
  });

  it('does not fire on a surprising end token', async () => {
    const script = { reply: () => ({ text: 'ab', surprisals: [0, 0, 9] }) };
    expect((await scriptedRun({ method: 'utd', window: 1, tau: 1 }, script)).run.firedAt).toBeNull();
  });

  it('takes the margin as 1 − p₁ + p₂', async () => {
    const { run } = await scriptedRun({}, { reply: () => ({ text: 'a', surprisals: [-Math.log(0.6)] }) });
    expect(run.phases[0].tokens[0].margin).toBeCloseTo(1 - 0.6 + 0.2, 12);
  });

  it.each(['steer', 'utd-steer'])('charges %s each token of its pair once', async (method) => {
    expect(tokenCost((await scriptedRun({ method, ...FIRES }, { reply })).run)).toBe(6 + 1 + 1);
  });

  it('samples one first answer for all methods, and another for another seed', async () => {
    const first = async (settings) =>
      (await scriptedRun({ temperature: 1, ...settings }, { reply: (_p, _c, { seed }) => `${seed}` })).run
        .phases[0].text;
    expect(await first({ method: 'always' })).toBe(await first({ method: 'vanilla' }));
    expect(await first({ seed: 1 })).not.toBe(await first({ seed: 0 }));
  });
});

describe('a run in progress', () => {
  it('streams each token as a new value', async () => {
    const updates = [];
    await scriptedRun(
      { method: 'wait' },
      { reply: () => 'ab', options: { onUpdate: (part) => updates.push(part) } },
    );
    const texts = new Set(updates.map(({ phases }) => phases.map(({ text }) => text).join('|')));
    expect([...texts]).toEqual(['', 'a', 'ab', 'ab|Wait,', 'ab|Wait,a', 'ab|Wait,ab']);
  });

  it.each(METHOD_NAMES)('rejects when %s is cancelled', async (method) => {
    const stop = new AbortController();
    const options = { signal: stop.signal, onUpdate: () => stop.abort() };
    const lab = methodOf({ method }).endsThinking
      ? { engine: thinkingEngine(TEMPLATES.keeps, () => '«a»b') }
      : {};
    await expect(scriptedRun({ method, ...FIRES }, { reply, options, lab })).rejects.toMatchObject({
      name: 'AbortError',
    });
  });

  it.each([true, false])(
    'makes an engine failure an error with no grade (keepDraft %s)',
    async (keepDraft) => {
      const error = new UserError('device-lost', 'Lost.');
      const { run } = await scriptedRun(
        { method: 'utd', ...FIRES },
        {
          question: { id: 'q', kind: 'number', question: 'Q', choices: [], answer: '1' },
          reply: (prompt) => (prompt === ASK ? DRAFT : { text: '1', error }),
          options: { keepDraft },
        },
      );
      expect(run).toMatchObject({
        error: { code: 'device-lost', message: 'Lost.' },
        phases: [{ text: 'abcd' }],
      });
      expect(run.grade).toBeUndefined();
    },
  );

  it('does not hide a fault of the program in an outcome', async () => {
    await expect(
      scriptedRun({}, { reply: () => ({ text: '', error: new TypeError('bug') }) }),
    ).rejects.toThrow('bug');
  });
});

describe('settings', () => {
  const model = { layers: 30, parameters: 135e6 };

  it('takes its defaults from the model and from what is loaded', () => {
    expect(resolveSettings({ alpha: undefined }, model)).toMatchObject({
      layer: 15,
      options: 'listed',
      grading: 'text',
      source: 'pair',
      alpha: 1,
    });
    expect(resolveSettings({}, { ...model, parameters: 1.7e9 }, { trigger: {} })).toMatchObject({
      options: 'shown',
      source: 'trigger',
    });
    expect(resolveSettings({}, model, { trigger: {}, vector: {} }).source).toBe('vector');
  });

  it.each([
    [{ layer: 30 }, /layers 0 to 29/],
    [{ layer: -1 }, /layers 0 to 29/],
    [{ window: 0 }, /window/],
    [{ alpha: NaN }, /alpha/],
    [{ tau: Infinity }, /tau/],
    [{ method: 'best' }, /method/],
  ])('refuses %o', (given, message) => {
    expect(() => resolveSettings(given, model)).toThrow(message);
  });
});
