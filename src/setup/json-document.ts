import {
  createScanner,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from 'jsonc-parser';
import { InputError } from '../system/errors.js';

const MAX_DEPTH = 100;

export type Path = readonly (string | number)[];

/**
 * JSON text whose edits touch no byte but their own. jsonc-parser's `modify` will not do: it reformats the
 * neighbours of an edit, and drops the comments beside what it removes.
 */
export class JsonDocument {
  text: string;
  #tree: Node | undefined;

  constructor(text: string, allowsComments = false) {
    this.text = text;
    const errors: ParseError[] = [];
    assertShallow(this.#source);
    this.#tree = parseTree(this.#source, errors, { disallowComments: !allowsComments });
    if (!errors[0]) return;
    const line = text.slice(0, errors[0].offset).split('\n').length;
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw new InputError(`not valid JSON at line ${line} (${cause.toLowerCase()})`);
  }

  get(path: Path): unknown {
    const node = this.#find(path);
    // The parser's objects have no prototype, and so would never equal a literal.
    return node && JSON.parse(JSON.stringify(getNodeValue(node)));
  }

  /** Unlike `get`, it does not copy the value. */
  typeOf(path: Path): Node['type'] | undefined {
    return this.#find(path)?.type;
  }

  isEmpty(path: Path): boolean {
    return !this.#find(path)?.children?.length;
  }

  /** Adds values to a list, which may be missing. */
  push(path: Path, values: readonly unknown[]): void {
    if (values.length === 0) return;
    const list = this.#find(path);
    if (list) this.#append(list, '', values);
    else this.set(path, values);
  }

  /** Replaces a value, or adds it last in its object or list, along with any missing objects above it. */
  set(path: Path, value: unknown): void {
    const node = this.#find(path);
    const parent = this.#find(path.slice(0, -1));
    const key = path.at(-1) ?? '';
    if (node) this.#replace(node, value);
    else if (parent) this.#append(parent, key, [value]);
    else this.set(path.slice(0, -1), typeof key === 'number' ? [value] : { [key]: value });
  }

  remove(path: Path): void {
    const value = this.#find(path);
    const node = value?.parent?.type === 'property' ? value.parent : value;
    if (!node) return;
    const siblings = node.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(node) - 1];
    // Later text is cut first, so that the offsets before it hold.
    if (!previous && siblings.length > 1) this.#removeCommaAfter(node);
    const start = this.text.slice(0, node.offset).trimEnd().length;
    // The line break before it may be what ends a comment.
    const keepsBreak =
      /[\r\n]/.test(this.text.slice(start, node.offset)) && !/^[\r\n]/.test(this.text.slice(endOf(node)));
    siblings.splice(siblings.indexOf(node), 1);
    this.#splice(keepsBreak ? node.offset : start, endOf(node), '');
    if (previous) this.#removeCommaAfter(previous);
  }

  /** A byte order mark is read as a space, which keeps the offsets. */
  get #source(): string {
    return this.text.replace(/^\uFEFF/, ' ');
  }

  get #lineBreak(): string {
    return /\r\n|\r|\n/.exec(this.text)?.[0] ?? '\n';
  }

  get #indentStep(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
  }

  /** Of two equal keys the last counts, as it does for the clients. */
  #find(path: Path): Node | undefined {
    this.#tree ??= parseTree(this.#source);
    return path.reduce((node: Node | undefined, key) => {
      if (node?.type === 'array') return typeof key === 'number' ? node.children?.[key] : undefined;
      return node?.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
    }, this.#tree);
  }

  #replace(node: Node, value: unknown): void {
    this.#splice(node.offset, endOf(node), this.#laidOut(value, this.#indentAt(node.offset)));
    this.#tree = undefined;
  }

  #append(parent: Node, key: string | number, values: readonly unknown[]): void {
    const last = parent.children?.at(-1);
    const label = parent.type === 'object' ? `${JSON.stringify(key)}: ` : '';
    const isOneLine = !/[\r\n]/.test(this.text.slice(parent.offset, endOf(parent)));
    const outer = this.#indentAt(parent.offset);
    const inner = last ? this.#indentAt(last.offset) : outer + this.#indentStep;
    const items = values.map((value) =>
      isOneLine && last
        ? ` ${label}${JSON.stringify(value)}`
        : this.#lineBreak + inner + label + this.#laidOut(value, inner),
    );
    const addition = items.join() + (isOneLine && !last ? this.#lineBreak + outer : '');
    const afterComments = this.text.slice(0, endOf(parent) - 1).trimEnd().length;
    this.#splice(afterComments, afterComments, addition);
    // The opening bracket that is lent to it stands one place before the addition.
    for (const child of parseTree(parent.type === 'object' ? `{${addition}}` : `[${addition}]`)?.children ?? []) {
      shift(child, 0, 0, afterComments - 1);
      parent.children?.push(Object.assign(child, { parent }));
    }
    if (last) this.#splice(endOf(last), endOf(last), ',');
  }

  #removeCommaAfter(node: Node): void {
    const scanner = createScanner(this.#source, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    this.#splice(scanner.getTokenOffset(), scanner.getPosition(), '');
  }

  #laidOut(value: unknown, indent: string): string {
    return JSON.stringify(value, null, this.#indentStep).replaceAll('\n', this.#lineBreak + indent);
  }

  #indentAt(offset: number): string {
    const lines = this.text.slice(0, offset).split(/[\r\n]/);
    return /^[ \t]*/.exec(lines.at(-1) ?? '')?.[0] ?? '';
  }

  #splice(start: number, end: number, text: string): void {
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
    if (this.#tree) shift(this.#tree, start, end, text.length - (end - start));
  }
}

/** Follows an edit of the text from `start` to `end`. Parsing a large file again after each edit would take seconds. */
function shift(node: Node, start: number, end: number, growth: number): void {
  if (endOf(node) <= start) return;
  Object.assign(node, node.offset >= end ? { offset: node.offset + growth } : { length: node.length + growth });
  for (const child of node.children ?? []) shift(child, start, end, growth);
}

/** The parser would run out of stack. */
function assertShallow(text: string): void {
  let depth = 0;
  function enter(): void {
    if (++depth > MAX_DEPTH) throw new InputError(`it is nested over ${MAX_DEPTH} deep`);
  }
  const leave = (): number => depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

const endOf = ({ offset, length }: Node): number => offset + length;
