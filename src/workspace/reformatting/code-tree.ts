// Source code as tokens within brackets. A string or a number is written in one way, however it was spelt.

/** A string is a `"` and its text. Where indentation matters, a statement begins with a line end and its depth. */
export type Node = string | Group;

export interface Group {
  bracket: string;
  inner: Node[];
}

export interface Syntax {
  comment: RegExp;
  quoted: RegExp[];
  /** Line ends and indentation make its statements and blocks. */
  isIndented?: boolean;
  /** Its formatter puts braces around a long closure or `match` arm. */
  bracesLongBodies?: boolean;
}

const SLASHES = /\/\/[^\n]*|\/\*.*?\*\//;
const STRING = /"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/;
const TEMPLATE = /`(?:\\.|[^`\\])*`/;
const REGEX = /(?=\/[^>])(?<=(?:[(,=:[!&|?]|=>|return)\s*)\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//;
const NUMBER = /0x\w+|\d*\.\d+(?:e[-+]?\d+)?\b|\d+\.(?![.\w])/;
const OTHER = /[\w$\x80-\xff]+|[=!]==?|[<>]=|=>|&&|\|\||\?[?.]|\*\*|\/\/|\.\.\.|\S/;

export const BRACES: Syntax = { comment: SLASHES, quoted: [STRING, TEMPLATE, REGEX] };
export const PYTHON: Syntax = { comment: /#[^\n]*/, quoted: [STRING], isIndented: true };
export const RUST: Syntax = {
  comment: SLASHES,
  quoted: [/r#+".*?"#+|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'/],
  bracesLongBodies: true,
};

export function treeOfCode(text: string, syntax: Syntax): { nodes: Node[]; comments: string[] } {
  const kinds = [[syntax.comment], syntax.quoted, [NUMBER], [OTHER]].map((kind) =>
    kind.map(({ source }) => source).join("|"),
  );
  const tokens = new RegExp(`\\\\\\n|(\\n[ \\t]*)|(${kinds.join(")|(")})`, "gis");
  const [nodes, outer, comments, indents] = [[] as Node[], [] as Node[][], [] as string[], [0]];
  let open = nodes;
  /** The line's indentation, until its first token has been read. */
  let indent: number | undefined = 0;
  for (const [token, lineEnd, comment, quoted, number] of text.matchAll(tokens)) {
    if (lineEnd) indent = lineEnd.length - 1;
    else if (token === ";" && syntax.isIndented) indent = indents.at(-1);
    else if (comment) comments.push(comment);
    else if (token !== "\\\n") {
      const isStatement = indent !== undefined && syntax.isIndented && open === nodes;
      if (isStatement) beginStatement(nodes, indents, indent as number);
      // In JavaScript, a line end here ends the statement.
      else if (open.at(-1) === "return" && (indent !== undefined || token === ";" || token === "}")) open.push("\n");
      indent = undefined;

      // A string that begins a statement is a docstring, which is indented with the code.
      if (quoted) open.push(`"${isStatement ? textOf(quoted).replace(/\s/g, "") : textOf(quoted)}`);
      else if (number) open.push(/^0x/i.test(number) ? number.toLowerCase() : `${Number(number)}f`);
      else if ("([{".includes(token)) {
        const inner: Node[] = [];
        open.push({ bracket: token, inner });
        outer.push(open);
        open = inner;
      } else if (")]}".includes(token) && open !== nodes) open = outer.pop() as Node[];
      else open.push(token);
    }
  }
  return { nodes, comments };
}

/** `indents` are those of the blocks that are open. */
function beginStatement(nodes: Node[], indents: number[], indent: number): void {
  while (indent < (indents.at(-1) as number)) indents.pop();
  if (indent !== indents.at(-1)) indents.push(indent);
  // A block's first statement may as well stand on the line of its colon.
  if (nodes.at(-1) !== ":") nodes.push(`\n${indents.length}`);
}

function textOf(quoted: string): string {
  if (quoted.startsWith("`"))
    return quoted.replace(/\$\{[^{}]*\}/g, (code) => code.replace(/\s/g, "").replaceAll("'", '"'));
  const text = /^("""|'''|["'])(.*)\1$/s.exec(quoted)?.[2] ?? quoted;
  return text.replace(
    /\\(["'])|\\(x\w\w)|\\./g,
    (escaped, quote, hex) => quote ?? (hex ? escaped.toLowerCase() : escaped),
  );
}
