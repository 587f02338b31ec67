// What a pyproject.toml says of how pytest is installed.
import { parse } from "smol-toml";
import { isJsonObject, type Json } from "../../base/json.ts";
import { valueAt } from "../../base/parse-json.ts";

export interface Pyproject {
  isPackage: boolean;
  /** Absent if nothing asks for it, and empty if it comes by default. */
  pytest?: { extra?: string; group?: string };
}

export function readPyproject(text: string): Pyproject {
  const document = parsed(text);
  const at = (...keys: string[]): Json => valueAt(document, keys) ?? null;
  const groupOf = (name: string, seen: string[] = []): Json[] =>
    listOf(at("dependency-groups", name)).flatMap((entry) => {
      const included = isJsonObject(entry) && entry["include-group"];
      return typeof included === "string" && !seen.includes(included) ? groupOf(included, [...seen, name]) : [entry];
    });
  const poetrysGroupOf = (name: string): string[] => namesIn(at("tool", "poetry", "group", name, "dependencies"));

  const [groups, poetrysGroups] = [namesIn(at("dependency-groups")), namesIn(at("tool", "poetry", "group"))];
  const chosen = at("tool", "uv", "default-groups") ?? ["dev"];
  const byDefault = [
    ...[at("project", "dependencies"), at("tool", "uv", "dev-dependencies")].flatMap(listOf),
    ...(chosen === "all" ? groups : listOf(chosen)).flatMap((name) => groupOf(String(name))),
    ...poetrysGroups.filter((name) => !at("tool", "poetry", "group", name, "optional")).flatMap(poetrysGroupOf),
  ];
  const extras = at("project", "optional-dependencies");
  const extra = bestOf(namesIn(extras), (name) => listOf(valueAt(extras, [name]) ?? null));
  const group = bestOf([...groups, ...poetrysGroups], (name) => [...groupOf(name), ...poetrysGroupOf(name)]);
  return {
    isPackage: at("project") !== null,
    pytest: hasPytest(byDefault) ? {} : extra || group ? { extra, group } : undefined,
  };
}

/** One that is named for tests brings the least else. */
function bestOf(names: string[], requirementsOf: (name: string) => Json[]): string | undefined {
  const fit = names.filter((name) => /^\w[\w.-]*$/.test(name) && hasPytest(requirementsOf(name)));
  return fit.find((name) => name.startsWith("test")) ?? fit[0];
}

/** A plug-in of pytest's brings it too. */
function hasPytest(requirements: Json[]): boolean {
  return requirements.some((each) => typeof each === "string" && /^pytest\b/i.test(each));
}

/** Its own tools will say what is wrong with one that does not load. */
function parsed(text: string): Json {
  try {
    return parse(text) as Json;
  } catch {
    return null;
  }
}

const listOf = (value: Json): Json[] => (Array.isArray(value) ? value : []);
const namesIn = (value: Json): string[] => (isJsonObject(value) ? Object.keys(value) : []);
