/** Errors and notes that advise a flag. The advice stays data, so that the page can name a control instead. */

/** The command line's words for each piece of advice that has no fields. */
const FLAG_ADVICE = {
  'choose-columns':
    'Choose by name or number with --columns, as in --columns question=1,choices=2+3+4,answer=5',
  'change-columns': '--columns changes that',
  'change-sheet': '--sheet changes that',
  'correct-encoding': 'pass --encoding',
  'name-encoding': 'Save it as UTF-8, or name its --encoding',
  'mean-pooling': '--pool mean',
  'float-weights': '--weights f32',
  'fit-probe':
    'Name it with --probe FILE. “thinktwice signals LOG --signal probe --save-probe FILE” fits one to a log’s graded drafts',
};
export type AdviceCode = keyof typeof FLAG_ADVICE;

/** Names one of the options with which a dataset is read. */
export interface OptionAdvice {
  code: 'option';
  flag: 'columns' | 'answer-as' | 'decimal' | 'kind' | 'header' | 'skip-bad-rows';
  value?: string;
  /** Tells the user to set it, at the start of a sentence or inside one. */
  verb?: 'Pass' | 'pass';
}
export type Advice = OptionAdvice | { code: AdviceCode };

/** Text is shown as it is, and a list is joined. A plain value, which a worker can post. */
export type Message = string | Advice | Message[];

export function option(flag: OptionAdvice['flag'], value?: string, verb?: OptionAdvice['verb']): Advice {
  return { code: 'option', flag, value, verb };
}

export function formatMessage(message: Message, format: (advice: Advice) => string): string {
  if (Array.isArray(message)) return message.map((part) => formatMessage(part, format)).join('');
  return typeof message === 'string' ? message : format(message);
}

/** A message as the command line prints it. */
export function commandLineText(message: Message): string {
  return formatMessage(message, (advice) =>
    advice.code === 'option'
      ? [advice.verb, `--${advice.flag}`, advice.value].filter(Boolean).join(' ')
      : FLAG_ADVICE[advice.code],
  );
}
