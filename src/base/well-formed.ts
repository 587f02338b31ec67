// Half of a surrogate pair has no UTF-8 form, and strict JSON parsers refuse a whole message for one.

/** `JSON.stringify` escapes a surrogate only if it stands alone. An escaped backslash is matched to pass over it. */
const ESCAPED_HALF = /\\(?:\\|(ud[89a-f][\da-f]{2}))/g;

/** What `JSON.stringify` wrote, with U+FFFD in place of each half of a pair. */
export function wellFormedJson(json: string): string {
  return json.includes("\\ud") ? json.replace(ESCAPED_HALF, (found, half) => (half ? "\ufffd" : found)) : json;
}

/** The value itself if all its texts and keys are well-formed, and otherwise a mended copy. */
export function wellFormed<Value extends object>(value: Value): Value {
  const json = JSON.stringify(value);
  const mended = wellFormedJson(json);
  return mended === json ? value : JSON.parse(mended);
}
