// Rewrites a command so that it reads each value from a variable. The shell never parses what a variable holds, so
// misreading the script could give a value the wrong quotes, but could not make it run.

import { Scanner } from "../../base/scanner.ts";
import type { ValuePart } from "../../template/parts.ts";
import { MARK, type Marked, refuse } from "../values.ts";
import { unquoted, withoutLineEnds } from "./words.ts";

/** Gives the expansion of a variable that holds this text. */
type Refer = (text: string) => string;
type Quoting = "bare" | "quoted" | "arithmetic";

interface HereDocument {
  delimiter: string;
  isQuoted: boolean;
  stripsTabs: boolean;
  /** Where its `<<` is among the pieces written so far. */
  position: number;
}

const COMMENT = /#[^\n]*/y;
const NEUTRAL = /[ \t]+|\\\n|<<</y;
const LINE = /[^\n]*\n?/y;
const PLAIN = /[^ \t\n;&|()<>\\'"`$\0]+/y;
const WORD_END = /[ \t\n;&|()<>]/;
const HERE_DOCUMENT = /<<-?[ \t]*(?:'[^']*'|"[^"]*"|\\.|[^ \t\n;&|()<>'"\\`])+/y;
const SINGLE_QUOTED = /'[^']*'?/y;
const ANSI_QUOTED = /\$'(?:[^'\\]|\\.)*'?/sy;
const BACKTICKED = /`(?:[^`\\]|\\.)*`/sy;
const PARAMETER = /\$\{[#!]?(?:\w+|[@*#?$!-])?/y;
const REST_OF_LINE = /[ \t]*(?:\n|$)|[ \t]+(?:#|in\s)/y;
const LEADS_TO_COMMAND = ["if", "then", "elif", "else", "while", "until", "do", "!", "{"];
/** Arithmetic evaluates a variable's content, and in bash a name in it can run a command. So no letters are allowed. */
const NAMELESS_SUM = /^[\d\s+\-*/%()<>=!&|^~?:,.]*$/;
const COMPARES_NUMBERS = /^-(eq|ne|[lg][te])$/;
const BEFORE_COMPARISON = /[ \t]+-(eq|ne|[lg][te])\s/y;
const ELEMENT_ASSIGNED = /[A-Za-z_]\w*(?=\[[^\]\n]*\]\+?=)/y;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const SYNTAX = /[;&|<>()$`'"\\\n]/;
const HEXADECIMAL = /\b0x[\da-f]+\b/gi;
const OWN_DELIMITER = "STEPGATE_END";
const CURE = "If it is meant as code, end it in | safe.";

export function withReferences(marked: Marked, refer: Refer): string {
  return new Rewriter(marked.text, marked, refer).commands();
}

class Rewriter extends Scanner {
  readonly #marked: Marked;
  readonly #refer: Refer;
  /** The values of the word that is being read, without those of a command that is substituted in it. */
  #inWord: ValuePart[] = [];

  constructor(script: string, marked: Marked, refer: Refer) {
    super(script);
    this.#marked = marked;
    this.#refer = refer;
  }

  /** Rewrites up to the end of the script, or to the bracket that closes a `$(`. */
  commands(isSubstituted = false): string {
    const open: ("(" | "case")[] = [];
    const documents: HereDocument[] = [];
    const pieces: string[] = [];
    let [startsCommand, inTest, previous] = [true, false, ""];
    for (let next = this.peek(); next; next = this.peek()) {
      if (next === "#") pieces.push(this.#marked.drop(this.take(COMMENT)));
      else if (this.sees(NEUTRAL)) pieces.push(this.take(NEUTRAL));
      else if (this.sees(HERE_DOCUMENT)) documents.push(this.#announce(pieces));
      else if (this.#seesArithmetic()) pieces.push(this.#sum("(", ")"));
      else if (WORD_END.test(next)) {
        if (next === ")" && isSubstituted && open.length === 0) break;
        if (next === "(") open.push("(");
        if (next === ")" && open.at(-1) === "(") open.pop();
        pieces.push(this.take(/./sy));
        if (next === "\n") for (const document of documents.splice(0)) this.#body(document, pieces);
        const opensArray = next === "(" && previous.endsWith("=");
        startsCommand = next !== "<" && next !== ">" && !opensArray;
      } else {
        const { word, values } = this.#word(startsCommand);
        if (startsCommand && next === MARK && !inTest) values.slice(0, 1).forEach(requireSimpleCommand);
        // In bash's `[[ ]]`, both sides of `-eq` are arithmetic.
        inTest = inTest ? word !== "]]" : startsCommand && word === "[[";
        if (inTest && (COMPARES_NUMBERS.test(previous) || this.sees(BEFORE_COMPARISON))) values.forEach(requireSum);
        previous = word;
        if (startsCommand && word === "case") open.push("case");
        if (startsCommand && word === "esac" && open.at(-1) === "case") open.pop();
        startsCommand &&= LEADS_TO_COMMAND.includes(word) || ASSIGNMENT.test(word);
        pieces.push(word);
      }
    }
    return pieces.join("");
  }

  #word(startsCommand: boolean): { word: string; values: ValuePart[] } {
    const [outer, values] = [this.#inWord, []];
    this.#inWord = values;
    const array = startsCommand ? this.take(ELEMENT_ASSIGNED) : "";
    let word = array && array + this.#sum("[", "]");
    while (this.peek() && !WORD_END.test(this.peek())) word += this.take(PLAIN) || this.#piece("bare");
    this.#inWord = outer;
    return { word, values };
  }

  #until(closer: string, quoting: Quoting): string {
    let text = "";
    while (this.peek() && this.peek() !== closer) {
      // Only in `"${name:-"text"}"` can a double quote open here.
      text += closer === "}" && this.peek() === '"' ? this.#quotes() : this.#piece(quoting);
    }
    return text + this.take(/./sy);
  }

  /** A value, an expansion, something in quotes, or one character. */
  #piece(quoting: Quoting): string {
    // A `$` or a backslash just before a value must not act on the `$` of its reference.
    if (this.take(/\$(?=\0)/y)) return "\\$";
    if (this.take(/\\(?=\0)/y)) return quoting === "bare" ? "" : "\\\\";
    if (this.take(/\0/y)) return this.#value(quoting);
    return (quoting === "bare" && this.#quotes()) || this.#expansion(quoting) || this.take(/\\.|\$\$|./sy);
  }

  #value(quoting: Quoting): string {
    const part = this.#takeValue();
    if (quoting === "arithmetic") requireSum(part);
    if (quoting !== "bare") return this.#refer(part.text);
    if (part.kind === "word") return `"${this.#refer(unquoted(part).text)}"`;
    // `name={{ blocks.a.stdout }}` should not keep the line end that the output ends in.
    return this.#refer(this.sees(REST_OF_LINE) ? withoutLineEnds(part.text) : part.text);
  }

  #takeValue(): ValuePart {
    const part = this.#marked.take();
    this.#inWord.push(part);
    return part;
  }

  #quotes(): string {
    if (this.take(/"/y)) return `"${this.#until('"', "quoted")}`;
    const ansi = this.take(ANSI_QUOTED);
    const quoted = (ansi || this.take(SINGLE_QUOTED)).split(MARK);
    return quoted.reduce((text, own) => {
      const isEscaping = ansi && /(?<!\\)(\\\\)*\\$/.test(text);
      const reopen = ansi && own.includes("\\") ? "$'" : "'";
      return `${text}${isEscaping ? "\\" : ""}'"${this.#refer(this.#takeValue().text)}"${reopen}${own}`;
    });
  }

  #expansion(quoting: Quoting): string {
    if (this.peek() === "`") return this.#backticks(quoting);
    // Only bash reads `$[` as arithmetic.
    if (this.sees(/\$\[[^\]\n]*\]/y)) return this.take(/\$/y) + this.#sum("[", "]");
    if (!this.take(/\$(?=\()/y)) return this.#parameter(quoting);
    if (this.#seesArithmetic()) return `$${this.#sum("(", ")")}`;
    return `$${this.take(/\(/y)}${this.commands(true)}${this.take(/\)/y)}`;
  }

  #parameter(quoting: Quoting): string {
    const name = this.take(PARAMETER);
    if (!name) return "";
    if (this.peek() === MARK) refuse(this.#marked.take(), `stands in the name of a variable. ${CURE}`);
    const head = name + (this.peek() === "[" ? this.#sum("[", "]") : "");
    if (this.sees(/:[^-=?+]/y)) return head + this.#until("}", "arithmetic");
    // Quotes count in a pattern, even within double quotes.
    return head + this.#until("}", quoting === "quoted" && this.sees(/[#%/]/y) ? "bare" : quoting);
  }

  /** `((` is arithmetic only if it closes with `))`. Otherwise it opens two subshells. */
  #seesArithmetic(): boolean {
    if (!this.sees(/\(\(/y)) return false;
    let [end, depth] = [this.at + 2, 1];
    for (; depth > 0 && end < this.text.length; end++) depth += { "(": 1, ")": -1 }[this.text.charAt(end)] ?? 0;
    return this.text[end] === ")";
  }

  /** Rewrites arithmetic, from an opening bracket to its match. */
  #sum(opener: string, closer: string): string {
    let [text, depth] = ["", 0];
    do {
      depth += this.peek() === opener ? 1 : this.peek() === closer ? -1 : 0;
      text += this.#piece("arithmetic");
    } while (depth > 0 && this.peek());
    return text;
  }

  /** Rewritten as `$(…)`, which every shell reads alike. The backslashes that only backticks need are dropped. */
  #backticks(quoting: Quoting): string {
    const written = this.take(BACKTICKED);
    if (!written.includes(MARK)) return written;
    const inside = written.slice(1, -1).replace(quoting === "bare" ? /\\([\\`$])/g : /\\([\\`$"])/g, "$1");
    // The line end keeps the bracket out of a final comment or here-document.
    return `$( ${this.#inner(inside).commands()}${/[#\n]/.test(inside) ? "\n" : ""})`;
  }

  #announce(pieces: string[]): HereDocument {
    const written = this.take(HERE_DOCUMENT);
    if (written.includes(MARK)) refuse(this.#marked.take(), `stands in the delimiter of a here-document. ${CURE}`);
    const word = written.replace(/^<<-?[ \t]*/, "");
    const delimiter = word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
    const position = pieces.push(written) - 1;
    return { delimiter, isQuoted: delimiter !== word, stripsTabs: written.startsWith("<<-"), position };
  }

  #body({ delimiter, isQuoted, stripsTabs, position }: HereDocument, pieces: string[]): void {
    const stripped = (text: string): string => (stripsTabs ? text.replace(/(?<=^|\n)\t+/g, "") : text);
    let [body, line] = ["", this.take(LINE)];
    for (; line && stripped(line).replace("\n", "") !== delimiter; line = this.take(LINE)) body += line;
    if (!body.includes(MARK)) pieces.push(body, line);
    else if (!isQuoted) pieces.push(this.#inner(body).#until("", "quoted"), line);
    else {
      // A quoted document expands no variables. It is replaced by an unquoted one, with its whole text in one variable.
      const text = this.#marked.fill(stripped(body).replace(/\n$/, ""));
      pieces[position] = `<<${OWN_DELIMITER}`;
      pieces.push(`${this.#refer(text)}\n${OWN_DELIMITER}\n`);
    }
  }

  #inner(script: string): Rewriter {
    return new Rewriter(script, this.#marked, this.#refer);
  }
}

function requireSum(part: ValuePart): void {
  if (NAMELESS_SUM.test(part.text.replace(HEXADECIMAL, "0"))) return;
  refuse(part, `stands in arithmetic, and is not a number. ${CURE}`);
}

/** As a value, `make && make test` would run only `make`, with the rest as its arguments, and might pass. */
function requireSimpleCommand(part: ValuePart): void {
  const text = part.text.trim();
  if (part.kind === "word" || !/\s/.test(text) || !SYNTAX.test(text)) return;
  refuse(part, `starts a command, and holds quotes, operators or lines that would be mere arguments. ${CURE}`);
}
