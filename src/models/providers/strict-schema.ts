// OpenAI's strict mode knows few keywords and no optional properties.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";

const KEPT = ["type", "properties", "items", "required", "enum", "description", "additionalProperties"];
const DEFINING = ["type", "properties", "enum", "const", "$ref", "allOf", "anyOf", "oneOf"];

/** The nearest schema that strict mode takes. Optional properties become required, and may be null. */
export function strictSchema(root: JsonObject): JsonObject {
  // A reference may point into a part that is dropped or made nullable, so each target gets a copy under `$defs`.
  const names = new Map<Json, string>();
  const definitions = new Map<string, Json>();
  const enclosing = new Set<Json>();

  function referTo(target: Json, wantedName: string): Json {
    if (target === root) return { $ref: "#" };
    let name = names.get(target);
    if (name === undefined) {
      name = wantedName.replace(/\W/g, "_");
      while ([...names.values()].includes(name)) name += "_";
      names.set(target, name);
      definitions.set(name, isJsonObject(target) ? reduce(target) : target);
    }
    return { $ref: `#/$defs/${name}` };
  }

  function reducePart(part: Json): Json {
    if (!isJsonObject(part)) return part;
    const pointer = onlyReference(part);
    if (pointer !== undefined) return referTo(targetOf(pointer, root), pointer.slice(pointer.lastIndexOf("/") + 1));
    // After merging, this part contains itself, so it has to be a reference.
    if (enclosing.has(part)) return referTo(part, "part");
    enclosing.add(part);
    const strict = reduce(part);
    enclosing.delete(part);
    return strict;
  }

  function reduce(given: JsonObject): JsonObject {
    const schema = merged(given, root);
    const strict = Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT.includes(key)));
    const { type, properties, required, items, anyOf = kindsOf(schema), additionalProperties = false } = schema;
    if (schema.const !== undefined) Object.assign(strict, { type: type ?? typeOf(schema.const), enum: [schema.const] });
    if (items) strict.items = Array.isArray(items) ? items.map(reducePart) : reducePart(items);
    if (Array.isArray(anyOf)) strict.anyOf = anyOf.map(reducePart);
    if (properties || [type].flat().includes("object")) strict.additionalProperties = reducePart(additionalProperties);
    if (!isJsonObject(properties)) return strict;
    const entries = Object.entries(properties).map(([name, property]) => {
      const isRequired = Array.isArray(required) && required.includes(name);
      return [name, isRequired ? reducePart(property) : nullable(reducePart(property))];
    });
    return { ...strict, properties: Object.fromEntries(entries), required: Object.keys(properties) };
  }

  const strict = reduce(root);
  return definitions.size === 0 ? strict : { ...strict, $defs: Object.fromEntries(definitions) };
}

/** A schema's `$ref`, if it adds no properties of its own. Generators often wrap that in an `allOf` with one item. */
function onlyReference({ $ref, allOf, properties }: JsonObject): string | undefined {
  if (properties) return undefined;
  if (!Array.isArray(allOf)) return typeof $ref === "string" ? $ref : undefined;
  return allOf.length === 1 && isJsonObject(allOf[0]) ? onlyReference(allOf[0]) : undefined;
}

/** Copies the schemas that `$ref` and `allOf` name into this one. */
function merged({ $ref, allOf, ...own }: JsonObject, root: JsonObject): JsonObject {
  const bases = [typeof $ref === "string" ? targetOf($ref, root) : null, allOf].flat().filter(isJsonObject);
  if (bases.length === 0) return own;
  const parts = [...bases.map((base) => merged(base, root)), own];
  const properties = parts.map((part) => part.properties).filter(isJsonObject);
  const required = parts.flatMap((part) => part.required ?? []);
  const joined = properties.length > 0 && { properties: Object.assign({}, ...properties), required };
  return Object.assign({}, ...parts, joined);
}

/** The choices of a `oneOf`, if each is a complete schema. Strict mode cannot take choices that only narrow their parent. */
function kindsOf({ oneOf, properties }: JsonObject): Json | undefined {
  const isWhole = (part: Json): boolean => isJsonObject(part) && DEFINING.some((keyword) => keyword in part);
  return !properties && Array.isArray(oneOf) && oneOf.every(isWhole) ? oneOf : undefined;
}

function targetOf(pointer: string, root: JsonObject): Json {
  const [start, ...keys] = pointer.split("/");
  const target = keys
    .map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<Json | undefined>((outer, key) => (outer as JsonObject | undefined)?.[key], root);
  if (start === "#" && target !== undefined) return target;
  throw new Error(`For OpenAI, a $ref must be a path such as "#/$defs/name", not ${quote(pointer)}.`);
}

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function nullable(schema: Json): Json {
  if (!isJsonObject(schema)) return schema;
  const { $ref, type, enum: choices, anyOf } = schema;
  if ($ref) return { anyOf: [schema, { type: "null" }] };
  const lacksNull = Array.isArray(anyOf) && !anyOf.some((choice) => isJsonObject(choice) && choice.type === "null");
  return {
    ...schema,
    ...(type !== undefined && { type: [...new Set([type, "null"].flat())] }),
    ...(Array.isArray(choices) && { enum: [...new Set([...choices, null])] }),
    ...(lacksNull && { anyOf: [...anyOf, { type: "null" }] }),
  };
}
