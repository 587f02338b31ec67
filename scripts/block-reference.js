// Prints docs/block-reference.md from the block types' own schemas. `npm run generate` writes it, and a test keeps it current.
import { BLOCK_TYPES, loadBlockType } from "../src/blocks/registry.ts";

const TYPE_NAMES = { string: "text", array: "list", object: "map" };

const code = (value) => `\`${typeof value === "string" && value !== "" ? value : JSON.stringify(value)}\``;
const row = (...cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

function typeOf({ type = "any", enum: choices, minimum, maximum, jsonText }) {
  if (choices) return choices.map(code).join(", ");
  const names = [type].flat().map((name) => TYPE_NAMES[name] ?? name);
  const range = minimum !== undefined && maximum < Number.MAX_SAFE_INTEGER ? `, ${minimum} to ${maximum}` : "";
  return `${[...names, ...(jsonText ? ["JSON text"] : [])].join(" or ")}${range}`;
}

function inputRows({ properties = {}, required = [] }, prefix = "") {
  return Object.entries(properties).flatMap(([key, schema]) => {
    const name = prefix + key;
    const fallback = required.includes(key) ? "required" : schema.default === undefined ? "" : code(schema.default);
    const own = schema.description ? [row(code(name), typeOf(schema), fallback, schema.description)] : [];
    return [...own, ...inputRows(schema.items ?? {}, `${name}[].`)];
  });
}

async function section(name) {
  const { description, inputs, outputs } = await loadBlockType(name);
  const outputRows = Object.entries(outputs).map(([key, output]) =>
    row(code(key), code(output.empty), output.description),
  );
  return [
    `## ${name}`,
    description,
    [row("Input", "Type", "Default", "Meaning"), "|---|---|---|---|", ...inputRows(inputs)].join("\n"),
    outputRows.length > 0 ? [row("Output", "When empty", "Meaning"), "|---|---|---|", ...outputRows].join("\n") : [],
  ].flat();
}

const introduction = [
  "# Block reference",
  "Generated from the block types' schemas by `npm run generate`. [Block workflows](blocks.md) explains the document around them.",
  'An unknown input fails the block. Text is read as a number or a boolean where one belongs, but a number is never read as text. Paths are relative to the run\'s folder. A block that was skipped or crashed has the outputs under "When empty".',
  BLOCK_TYPES.map((name) => `[${name}](#${name.toLowerCase()})`).join(" · "),
];
console.log([...introduction, ...(await Promise.all(BLOCK_TYPES.map(section))).flat()].join("\n\n"));
