/**
 * `{ ...base, ...fields }`, for what a run has thousands of. V8 gives each spread that adds a key a hidden class of its
 * own, which makes every pass over such objects several times slower.
 */
export function merged<Base extends object, Fields extends object>(base: Base, fields: Fields): Base & Fields {
  return Object.assign({}, base, fields);
}
