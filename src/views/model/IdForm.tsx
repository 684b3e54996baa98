import { type ReactNode, useState } from 'react';
import { hubIdOf } from '../../models/model-id.ts';
import { Button } from '../controls/Button.tsx';
import { type Explained, Field } from '../controls/Field.tsx';

interface Props extends Explained {
  initial: string;
  action: string;
  onId: (id: string) => void;
}

export function IdForm({ initial, action, onId, ...explained }: Props): ReactNode {
  const [typed, setTyped] = useState(initial);
  return (
    <Field {...explained}>
      {(attributes) => (
        <form
          className="hub-id"
          onSubmit={(event) => {
            event.preventDefault();
            onId(hubIdOf(typed));
          }}
        >
          <input
            className="input"
            placeholder="owner/name"
            spellCheck={false}
            autoCapitalize="off"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            {...attributes}
          />
          <Button type="submit" disabled={!typed.trim()}>
            {action}
          </Button>
        </form>
      )}
    </Field>
  );
}
