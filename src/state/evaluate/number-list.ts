/**
 * The numbers in a typed list, or undefined where a comma could be a decimal mark as well as a separator. Beside
 * semicolons or spaces, a comma between digits is a decimal mark, unless the list is of whole numbers or has points.
 */
export function parseNumberList(text: string, whole = false): number[] | undefined {
  const parts = text
    .replaceAll('−', '-')
    .split(/\s*;\s*|,?\s+|,$/)
    .filter(Boolean);
  const mayBeDecimal = !whole && parts.every((part) => /^[^,.]*(,\d+)?$/.test(part));
  if (!mayBeDecimal) return parts.flatMap((part) => part.split(',').filter(Boolean)).map(Number);
  if (parts.length === 1 && parts[0]!.includes(',') && !text.includes(';')) return undefined;
  return parts.map((part) => Number(part.replace(',', '.')));
}
