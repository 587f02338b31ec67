import { printValue } from "../../template/print.ts";
import { label } from "./label.ts";
import { type Statement, splitAt, statementsOf, stringValue } from "./python-statements.ts";

/** A statement and all those indented under it. */
interface Suite {
  head: Statement;
  body: Statement[];
}

/** Imports, top-level functions, and classes with their methods. */
export function pythonOutline(source: string, withDocstrings: boolean): string[] {
  const suites = suitesOf(statementsOf(source));
  const imports = [...new Set(suites.flatMap(({ head }) => splitAt(head.tokens, ";").flatMap(modulesOf)))].sort();
  const lines = imports.length > 0 ? [`  ├── imports (${imports.length}): ${imports.join(", ")}`] : [];

  function describe({ head, body }: Suite, margin: string, kinds: string[]): void {
    const [kind = "", ...rest] = head.tokens.slice(head.tokens[0] === "async" ? 1 : 0);
    if (!kinds.includes(kind)) return;
    const [header = [], inline = []] = splitAt(rest, ":");
    lines.push(`${margin}├── ${kind} ${signature(kind, header)} [${head.start}-${(body.at(-1) ?? head).end}]`);
    const summary = withDocstrings && docstringOf(inline.length > 0 ? inline : (body[0]?.tokens ?? []));
    if (summary) lines.push(`${margin}│   └── "${label(summary)}..."`);
    if (kind === "class") for (const member of suitesOf(body)) describe(member, `${margin}│   `, ["def"]);
  }

  for (const suite of suites) describe(suite, "  ", ["def", "class"]);
  return lines;
}

function suitesOf(statements: Statement[]): Suite[] {
  const suites: Suite[] = [];
  for (const statement of statements) {
    const last = suites.at(-1);
    if (last && statement.indent > last.head.indent) last.body.push(statement);
    else suites.push({ head: statement, body: [] });
  }
  return suites;
}

function modulesOf([keyword, ...rest]: string[]): string[] {
  const before = (word: string, tokens: string[]): string => splitAt(tokens, word)[0]?.join("") ?? "";
  if (keyword === "import") return splitAt(rest, ",").map((clause) => before("as", clause));
  const module = keyword === "from" ? before("import", rest).replace(/^\.+/, "") : "";
  return module ? [module] : [];
}

function signature(kind: string, [name = "", ...rest]: string[]): string {
  const [declared = [], returns] = splitAt(rest, "->");
  // What stands before the parenthesis is a list of type parameters.
  const opening = splitAt(declared, "(")[0]?.length ?? 0;
  const items = splitAt(declared.slice(opening + 1, -1), ",").filter((item) => item.length > 0);
  if (kind === "class") {
    const bases = items.filter((item) => item[1] !== "=" && item[0] !== "**");
    return bases.length > 0 ? `${name}(${bases.map(expression).join(", ")})` : name;
  }
  const starred = items.findIndex(([first]) => first?.startsWith("*"));
  const ordinary = items.slice(items.findIndex(([first]) => first === "/") + 1, starred < 0 ? undefined : starred);
  const parameters = ordinary.map((item) => expression(splitAt(item, "=")[0] ?? []));
  return `${name}(${parameters.join(", ")})${returns ? ` -> ${expression(returns)}` : ""}`;
}

/** Tokens spaced and quoted as Python prints them, whatever the layout of the source. */
function expression(tokens: string[]): string {
  const [first, ...rest] = tokens;
  const wrapped =
    first === "(" && rest.at(-1) === ")" && rest.length > 1 && splitAt(rest.slice(0, -1), ",").length === 1;
  const printed = (wrapped ? rest.slice(0, -1) : tokens).map((token, at, all) => {
    if (token === ",") return /^[)\]}]$/.test(all[at + 1] ?? "") ? "" : ", ";
    if (token === ":") return ": ";
    if (/^(\||if|else|and|or|[=!<>]=)$/.test(token)) return ` ${token} `;
    const text = stringValue(token);
    return text === undefined ? token : printValue([text]).slice(1, -1);
  });
  return printed.join("");
}

function docstringOf(statement: string[]): string | undefined {
  const parts = (splitAt(statement, ";")[0] ?? []).map(stringValue);
  return parts.includes(undefined) ? undefined : parts.join("").trimStart().split("\n")[0];
}
