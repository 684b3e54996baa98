import type { ReactNode } from 'react';
import { changeReading, useData } from '../../state/evaluate/data.ts';
import { ANSWER_FORMS, DECIMAL_MARKS, READABLE_KINDS } from '../../tasks/datasets/dataset.ts';
import { Disclosure } from '../controls/elements.tsx';
import { Field } from '../controls/fields.tsx';
import { OPTION_LABELS } from '../controls/page-text.ts';

const ENCODINGS = [
  'utf-8',
  'utf-16le',
  'utf-16be',
  'windows-1250',
  'windows-1251',
  'windows-1252',
  'windows-1253',
  'windows-1254',
  'windows-1255',
  'windows-1256',
  'windows-1257',
  'macintosh',
  'shift_jis',
  'gb18030',
  'big5',
  'euc-kr',
];

interface ChoiceProps<Value extends string> {
  flag: keyof typeof OPTION_LABELS;
  values: readonly Value[];
  value?: Value;
  onChange: (value?: Value) => void;
}

function Choice<Value extends string>({ flag, values, value, onChange }: ChoiceProps<Value>): ReactNode {
  return (
    <Field label={OPTION_LABELS[flag]}>
      {(attributes) => (
        <select
          className="input"
          value={value ?? ''}
          onChange={({ target }) => onChange((target.value || undefined) as Value | undefined)}
          {...attributes}
        >
          <option value="">{flag === 'skip-bad-rows' ? 'no' : 'Auto'}</option>
          {values.map((option) => (
            <option key={option} value={option}>
              {option}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

const yesOrNo = (flag?: boolean): 'yes' | 'no' | undefined =>
  flag === undefined ? flag : flag ? 'yes' : 'no';

export function SheetChoice(): ReactNode {
  const sheets = useData((data) => data.sheets) ?? [];
  const chosen = useData((data) => data.options.sheet);
  if (sheets.length < 2) return null;
  return (
    <div className="sheet-choice">
      <Choice
        flag="sheet"
        values={sheets}
        value={chosen}
        onChange={(sheet) => changeReading({ sheet, columns: undefined })}
      />
    </div>
  );
}

/** Overrides what was detected of a file. */
export function ReadingOptions(): ReactNode {
  const options = useData((data) => data.options);
  return (
    <Disclosure title="How the file is read">
      <div className="plan-fields">
        <Choice
          flag="answer-as"
          values={ANSWER_FORMS}
          value={options.answerAs}
          onChange={(answerAs) => changeReading({ answerAs })}
        />
        <Choice
          flag="kind"
          values={READABLE_KINDS}
          value={options.kind}
          onChange={(kind) => changeReading({ kind })}
        />
        <Choice
          flag="decimal"
          values={DECIMAL_MARKS}
          value={options.decimal}
          onChange={(decimal) => changeReading({ decimal })}
        />
        <Choice
          flag="header"
          values={['yes', 'no']}
          value={yesOrNo(options.header)}
          onChange={(header) => changeReading({ header: header && header === 'yes', columns: undefined })}
        />
        <Choice
          flag="encoding"
          values={ENCODINGS}
          value={options.encoding}
          onChange={(encoding) => changeReading({ encoding, columns: undefined })}
        />
        <Choice
          flag="skip-bad-rows"
          values={['yes']}
          value={options.skipBadRows ? 'yes' : undefined}
          onChange={(skip) => changeReading({ skipBadRows: skip && true })}
        />
      </div>
    </Disclosure>
  );
}
