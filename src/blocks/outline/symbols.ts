/** Declarations are recognised by how their first line starts, which is enough to find one's way in a file. */
const LANGUAGES: [extensions: RegExp, declaration: RegExp][] = [
  [
    /^[cm]?[jt]sx?$/,
    /^\s*(export\s+)?((default|declare|abstract|async)\s+)*(function\b|(class|interface|enum|namespace)\s+\w|type\s+\w+\s*[=<])|^(export\s+(const|let)\s|const\s.*=>)|^\s+(?!(if|for|while|switch|catch|return)\b)((public|private|protected|static|async|get|set)\s+)*#?\w+\([^()]*\)(:.*|\s*)\{$/,
  ],
  [/^go$/, /^(func|type)\s/],
  [/^rs$/, /^\s*(pub(\([^)]*\))?\s+)?((async|unsafe|const)\s+)*(fn|struct|enum|trait|impl|mod|type)\b/],
  [/^java$/, /^\s*(\w+\s+)*(class|interface|enum|record)\s+\w|^\s*(public|protected|private|static)\s[^=(]*\(/],
  [/^(c|cc|cpp|cxx|h|hh|hpp)$/, /^\s*(class|struct|enum|union|namespace)\s+\w[^;]*$|^[A-Za-z_][^=;(]*\([^;]*$/],
];
const LONGEST_LINE = 200;

/** The declarations of a source file, or undefined if the language is not known. */
export function symbols(extension: string, lines: string[]): string[] | undefined {
  const declaration = LANGUAGES.find(([extensions]) => extensions.test(extension))?.[1];
  if (!declaration) return undefined;
  return lines.flatMap((whole, index) => {
    const line = whole.slice(0, LONGEST_LINE).trimEnd();
    if (!declaration.test(line)) return [];
    return `  ${/^\s/.test(line) ? "│   " : ""}├── ${line.replace(/\{\}?$/, "").trim()} [${index + 1}]`;
  });
}
