import { lstatSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../base/json.ts";
import { type Edit, parseSettings, planEdit, splitBom } from "./edit.ts";
import { editJson } from "./json.ts";
import { noteOn, restoreBlanks } from "./notes.ts";
import type { Request } from "./setup.ts";

/** `change` alters the settings in place. A file that held nothing but Stepgate's goes with them. */
export function planJsonEdit(
  file: string,
  holds: string,
  { remove, settings }: Request,
  change: (document: JsonObject) => void,
): Edit {
  const { blanks = [], bom = "" } = (remove && noteOn(file, settings)) || {};
  const [whole, within] = [blanks.find(({ path }) => path.length === 0), blanks.filter(({ path }) => path.length > 0)];
  return planEdit(file, holds, (text) => {
    const [before, document] = [parseSettings(text), parseSettings(text)];
    change(document);
    restoreBlanks(document, before, within);
    if (isDeepStrictEqual(document, before)) return text;
    if (Object.keys(document).length > 0) return bom + editJson(splitBom(text)[1], document, within);
    return whole?.text ?? (lstatSync(file).isSymbolicLink() ? "{}\n" : undefined);
  });
}
