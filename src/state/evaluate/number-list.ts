/**
 * The numbers in a typed list, or undefined where a comma could be a decimal mark as well as a separator. Beside
 * semicolons or spaces, a comma between digits is a decimal mark, unless the list is of whole numbers.
 */
export function parseNumberList(text: string, whole = false): number[] | undefined {
  const parts = text
    .replaceAll('−', '-')
    .split(/\s*;\s*|,?\s+|,$/)
    .filter(Boolean);
  const mayBeDecimal = !whole && parts.every((part) => /^[^,.]*(,\d+)?$/.test(part));
  if (!mayBeDecimal) {
    const values = parts.flatMap((part) => part.split(',').filter(Boolean)).map(Number);
    // "0,6; 0.8" mixes the two marks, and "0,6,0,8" would list 0 twice.
    const isMixed = parts.some((part) => /^-?\d+,\d+$/.test(part));
    const repeatsZero = (text.match(/(?<![\d.])0,\d/g)?.length ?? 0) > 1;
    return !whole && (isMixed || repeatsZero) ? undefined : values;
  }
  if (parts.length === 1 && parts[0]!.includes(',') && !text.includes(';')) return undefined;
  return parts.map((part) => Number(part.replace(',', '.')));
}
