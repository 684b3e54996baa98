/** The page's names for the options of a reading, by their flag on the command line. */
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

const FLAG = new RegExp(
  `--(${Object.keys(OPTION_LABELS).join('|')})(?: (letter|text|[01]-based|point|comma|number|yes-no)\\b| \\w+=[^\\s.]+)?`,
  'g',
);

/** Readers name the flag that settles a doubt. In the page, that is a control. */
export function inPageWords(message: string): string {
  return message
    .replace(/ Choose by name or number with --columns.*$/, ' Choose what each holds below.')
    .replace('--columns changes that', 'The menus below change that')
    .replace(/\b([Pp])ass (?=--)/g, (_, initial) => (initial === 'P' ? 'Choose ' : 'choose '))
    .replace(FLAG, (_, flag: keyof typeof OPTION_LABELS, value?: string) =>
      value ? `“${OPTION_LABELS[flag]}: ${value}”` : `“${OPTION_LABELS[flag]}”`,
    );
}
