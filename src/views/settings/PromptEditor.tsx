import { memo, type ReactNode, useState } from 'react';
import {
  MAX_PROMPT_LENGTH,
  PLACEHOLDERS,
  PROMPT_NAMES,
  promptFault,
  type PromptName,
  PROMPTS,
  type PromptSpec,
} from '../../prompting/prompts.ts';
import { changeSettings, useSettings } from '../../state/settings.ts';
import { Button } from '../controls/Button.tsx';
import { Disclosure } from '../controls/Disclosure.tsx';
import { Field } from '../controls/Field.tsx';

function PromptField({ name }: { name: PromptName }): ReactNode {
  const { label, description, text, placeholders }: PromptSpec = PROMPTS[name];
  const inUse = useSettings(({ prompts }) => prompts[name] ?? text);
  // A text with a fault stays in its box, while the last good one stays in use.
  const [faulty, setFaulty] = useState<string>();
  const edit = (next: string): void => {
    const usable = promptFault(name, next) === undefined;
    setFaulty(usable ? undefined : next);
    if (usable) changeSettings({ prompts: { ...useSettings.getState().prompts, [name]: next } });
  };
  const shown = faulty ?? inUse;
  return (
    <Field
      label={label}
      hint={[description, ...placeholders.map((slot) => `{${slot}} is ${PLACEHOLDERS[slot]}.`)].join(' ')}
      error={
        faulty === undefined ? undefined : `${promptFault(name, faulty)} The last usable text stays in use.`
      }
      aside={
        shown !== text && (
          <Button variant="quiet" small onClick={() => edit(text)}>
            Reset
          </Button>
        )
      }
    >
      {(attributes) => (
        <textarea
          className="input"
          aria-invalid={faulty !== undefined}
          value={shown}
          onChange={({ target }) => edit(target.value)}
          {...attributes}
        />
      )}
    </Field>
  );
}

/** Shows one prompt at a time, starting with the one that matters most to the tab. */
export const PromptEditor = memo(function PromptEditor({ first }: { first: PromptName }): ReactNode {
  const [name, setName] = useState(first);
  const system = useSettings((settings) => settings.system);
  const prompts = useSettings((settings) => settings.prompts);
  const edited = (item: PromptName): boolean => item in prompts && prompts[item] !== PROMPTS[item].text;
  return (
    <Disclosure title="Prompts">
      <Field
        label="Prompt to edit"
        hint="A question with neither options nor an answer is sent exactly as typed."
      >
        {(attributes) => (
          <select
            className="input"
            value={name}
            onChange={({ target }) => setName(target.value as PromptName)}
            {...attributes}
          >
            {PROMPT_NAMES.map((item) => (
              <option key={item} value={item}>
                {PROMPTS[item].label}
                {edited(item) && ' (edited)'}
              </option>
            ))}
          </select>
        )}
      </Field>
      <PromptField key={name} name={name} />
      <Field label="System message" hint="Left empty, it is the chat template’s own.">
        {(attributes) => (
          <textarea
            className="input"
            maxLength={MAX_PROMPT_LENGTH}
            value={system ?? ''}
            onChange={({ target }) => changeSettings({ system: target.value || null })}
            {...attributes}
          />
        )}
      </Field>
    </Disclosure>
  );
});
