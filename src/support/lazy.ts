export interface Lazy<Value> {
  (): Promise<Value>;
  /** The value, for closing it: undefined if nobody has asked for it, or making it failed. */
  ifStarted(): Promise<Value | undefined>;
}

/** Makes a value when it is first asked for, once however many ask together. A failure is tried again. */
export function lazy<Value>(make: () => Promise<Value>): Lazy<Value> {
  let made: Promise<Value> | undefined;
  const get = (): Promise<Value> => {
    made ??= make().catch((error) => {
      made = undefined;
      throw error;
    });
    return made;
  };
  return Object.assign(get, { ifStarted: async () => made?.catch(() => undefined) });
}
