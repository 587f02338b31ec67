// The few terms that all the rules are written in.

export const fault = (rule, message) => ({ rule, message });
export const nameOf = ({ step, item }) => (item === undefined ? step : `${step}[${item}]`);

/** An output may be JSON, or text that holds JSON. */
export function valueIn(output, keys = []) {
  const value = typeof output === "string" ? parseIfJson(output) : output;
  return keys.length === 0 ? value : valueIn(value?.[keys[0]], keys.slice(1));
}

function parseIfJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
