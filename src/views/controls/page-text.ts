import { type AdviceCode, formatMessage, type Message } from '../../core/message.ts';

/** The page's names for the options with which a dataset is read, by their flag on the command line. */
export const OPTION_LABELS = {
  columns: 'Columns',
  'answer-as': 'Answer form',
  decimal: 'Decimal mark',
  kind: 'Kind of question',
  header: 'Header row',
  encoding: 'Encoding',
  sheet: 'Sheet',
  'skip-bad-rows': 'Leave out bad rows',
};

const VERBS = { Pass: 'Choose ', pass: 'choose ' };

const ADVICE: Record<AdviceCode, string> = {
  'choose-columns': 'Choose what each holds below',
  'change-columns': 'The menus below change that',
  'change-sheet': 'To read another, save it as a file of its own',
  'correct-encoding': 'save the file as UTF-8',
  'name-encoding': 'Save it as UTF-8',
  'mean-pooling': '“Pooling: Mean”',
  'float-weights': '“Precision: f32”',
  'fit-probe': 'Drop its file on the page, or fit one to a log under Evaluate’s “Thresholds”',
};

/** Only the dataset picker has controls for the sheet and the encoding. */
export const PICKER_ADVICE: typeof ADVICE = {
  ...ADVICE,
  'change-sheet': `“${OPTION_LABELS.sheet}” changes that`,
  'correct-encoding': `choose “${OPTION_LABELS.encoding}”`,
  'name-encoding': `Save it as UTF-8, or name its “${OPTION_LABELS.encoding}”`,
};

/** A message with the page's controls where the command line names flags. */
export function pageText(message: Message, words = ADVICE): string {
  return formatMessage(message, (advice) => {
    if (advice.code !== 'option') return words[advice.code];
    const { flag, value, verb } = advice;
    // Columns are chosen in menus, which have no use for the flag's notation.
    const choice = value && flag !== 'columns' ? `: ${value}` : '';
    return `${verb ? VERBS[verb] : ''}“${OPTION_LABELS[flag]}${choice}”`;
  });
}
