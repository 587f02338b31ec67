import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";

const cwd = fileURLToPath(new URL("../../examples", import.meta.url));

/** Every step workflow that ships. */
export const stepExamples = globSync("**/*.{yaml,yml}", { cwd, absolute: true })
  .map((path) => ({ path, text: readFileSync(path, "utf8") }))
  .filter(({ text }) => /^steps:/m.test(text))
  .map((example) => ({ ...example, name: /^name: *([\w-]+)/m.exec(example.text)[1] }));
