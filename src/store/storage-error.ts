/** The store could not be read or written. Nothing was acknowledged, and the call can be made again. */
export class StorageError extends Error {}
