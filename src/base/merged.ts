/**
 * The same as `{ ...base, ...fields }`, for objects that a run has thousands of. V8 gives each result of such a spread
 * its own hidden class, which makes every pass over them several times slower.
 */
export function merged<Base extends object, Fields extends object>(base: Base, fields: Fields): Base & Fields {
  return Object.assign({}, base, fields);
}
