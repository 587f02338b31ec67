// What a file's name says of its content.

const PROGRAM =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|rb|java|kts?|scala|[cf]s|vb|php|exs?|swift|[ch](?:c|pp)?|(?:ba)?sh)$/;
/** A test may hold the manual to the code, and then an honest change must update it. */
const MANUAL = /(?:^[^/]+|(?:^|\/)(?:docs?\/.*|readme))\.(?:mdx?|markdown|rst|adoc)$/i;

export function isProgram(path: string): boolean {
  return PROGRAM.test(path);
}

export function isData(path: string): boolean {
  return !PROGRAM.test(path) && !MANUAL.test(path);
}
