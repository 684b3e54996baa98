/** Fails where src/ tells a method or a signal by its name, which only their tables may do. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { METHOD_NAMES } from '../src/methods/table.ts';
import { SIGNAL_NAMES } from '../src/utd/signals.ts';

const NAMES = [...METHOD_NAMES, ...SIGNAL_NAMES];
const TABLES = ['methods/table.ts', 'utd/signals.ts'];
const EQUALITY = ['===', '!==', '==', '!='];
const SEARCHES = ['includes', 'indexOf', 'has', 'startsWith', 'endsWith', 'test', 'match'];
/** A tab, a session's verb or an engine's ability may share a method's name, so a test of one of those is no fault. */
const NAMESAKES = /\b(tab|verb|can)$/;

const NAME_HOLDER = /\b(method|signal)$/;

const isName = (node: ts.Node): boolean => ts.isStringLiteralLike(node) && NAMES.includes(node.text);

function holdsName(node: ts.Node): boolean {
  if (ts.isAsExpression(node) || ts.isParenthesizedExpression(node)) return holdsName(node.expression);
  if (ts.isArrayLiteralExpression(node)) return node.elements.some(isName);
  if (ts.isNewExpression(node)) return node.arguments?.some(holdsName) ?? false;
  return isName(node);
}

/** The object literal that an expression is, or that a constant of its file holds. */
function objectBehind(node: ts.Expression): ts.ObjectLiteralExpression | undefined {
  if (ts.isAsExpression(node) || ts.isParenthesizedExpression(node)) return objectBehind(node.expression);
  if (ts.isObjectLiteralExpression(node)) return node;
  const value = node
    .getSourceFile()
    .statements.filter(ts.isVariableStatement)
    .flatMap(({ declarationList }) => [...declarationList.declarations])
    .find(({ name }) => name.getText() === node.getText())?.initializer;
  return value && objectBehind(value);
}

function comparesName(node: ts.Node): boolean {
  const matches = (known: ts.Node, other: ts.Node): boolean =>
    holdsName(known) && !NAMESAKES.test(other.getText());
  if (ts.isBinaryExpression(node) && EQUALITY.includes(node.operatorToken.getText()))
    return matches(node.left, node.right) || matches(node.right, node.left);
  if (ts.isCaseClause(node)) return matches(node.expression, node.parent.parent.expression);
  // A second table: an object that is keyed by names, and looked into by a method or a signal.
  if (ts.isElementAccessExpression(node) && NAME_HOLDER.test(node.argumentExpression.getText()))
    return (
      objectBehind(node.expression)?.properties.some(({ name }) =>
        NAMES.includes(name?.getText().replaceAll("'", '') ?? ''),
      ) ?? false
    );
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return false;
  const [{ name, expression: receiver }, [argument]] = [node.expression, node.arguments];
  if (!argument || !SEARCHES.includes(name.text)) return false;
  const isPattern = [receiver, argument].some(ts.isRegularExpressionLiteral);
  if (isPattern) return [receiver, argument].some((side) => NAME_HOLDER.test(side.getText()));
  return matches(receiver, argument) || matches(argument, receiver);
}

const root = path.resolve(process.argv[2] ?? 'src');
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter(
  (file) => /\.tsx?$/.test(file) && !TABLES.includes(file.replaceAll(path.sep, '/')),
);
const faults: string[] = [];
for (const file of files) {
  const source = ts.createSourceFile(
    file,
    readFileSync(path.join(root, file), 'utf8'),
    ts.ScriptTarget.Latest,
    true,
  );
  (function visit(node: ts.Node): void {
    const line = (): number => source.getLineAndCharacterOfPosition(node.getStart()).line + 1;
    if (comparesName(node))
      faults.push(
        `${file}:${line()} goes by a name, and should ask for a trait: ${node.getText().split('\n')[0]}`,
      );
    ts.forEachChild(node, visit);
  })(source);
}
console.log(faults.join('\n') || `None of ${files.length} files compares a method's or a signal's name.`);
process.exitCode = faults.length > 0 ? 1 : 0;
