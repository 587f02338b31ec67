// A person's comments on lines of a diff, as the one text that an agent is given.
import { clip } from "../base/text.ts";

const LONGEST_QUOTE = 200;

export interface LineComment {
  /** From the top of the repository. */
  path: string;
  /** Only a line that the change removes is on the `old` side, and is numbered as the old file had it. */
  side: "old" | "new";
  line: number;
  /** What the line says, by which it can be found once the numbers have moved. */
  text: string;
  comment: string;
}

/** The general comment comes first, and then the lines by file. It is empty if nothing was said. */
export function withLineComments(comment = "", lines: LineComment[] = []): string {
  const said = lines
    .filter((each) => each.comment.trim())
    .sort((one, other) => one.path.localeCompare(other.path, "en") || one.line - other.line);
  return [comment, ...said.map(describeLine)].filter((part) => part.trim()).join("\n\n");
}

function describeLine({ path, side, line, text, comment }: LineComment): string {
  const place = side === "new" ? asCode(`${path}:${line}`) : `the removed line ${line} of the old ${asCode(path)}`;
  const quoted = text.trim() ? `reads ${asCode(clip(text.trim(), LONGEST_QUOTE))}` : "is blank";
  return `On ${place}, which ${quoted}:\n${comment.trim()}`;
}

/** Feedback is shown as Markdown. The marks outnumber any backticks inside, so the text cannot end them early. */
function asCode(text: string): string {
  const marks = "`".repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)));
  const padding = marks.length > 1 ? " " : "";
  return `${marks}${padding}${text.replace(/[\r\n]+/g, " ")}${padding}${marks}`;
}
