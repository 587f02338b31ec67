// Half of a surrogate pair has no UTF-8 form, and strict JSON parsers refuse a whole message for one.

/** `JSON.stringify` escapes a surrogate only if it stands alone. `\\` is matched too, so that it starts no escape. */
const ESCAPED_HALF = /\\(?:\\|(ud[89a-f][\da-f]{2}))/g;

/** Replaces each lone surrogate in the output of `JSON.stringify` with U+FFFD. */
export function wellFormedJson(json: string): string {
  return json.includes("\\ud") ? json.replace(ESCAPED_HALF, (found, half) => (half ? "\ufffd" : found)) : json;
}

/** The value itself if all its texts and keys are well-formed, and otherwise a mended copy. */
export function wellFormed<Value extends object>(value: Value): Value {
  const json = JSON.stringify(value);
  const mended = wellFormedJson(json);
  return mended === json ? value : JSON.parse(mended);
}
