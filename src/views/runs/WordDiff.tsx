import { diffWords } from 'diff';
import { memo, type ReactNode } from 'react';

export default memo(function WordDiff({ before, after }: { before: string; after: string }): ReactNode {
  const parts = diffWords(before, after);
  if (!parts.some(({ added, removed }) => added || removed))
    return <p className="hint">Not a word changed.</p>;
  return (
    <p className="prose word-diff">
      {parts.map(({ value, added, removed }, index) => {
        const Tag = added ? 'ins' : removed ? 'del' : 'span';
        return <Tag key={index}>{value}</Tag>;
      })}
    </p>
  );
});
