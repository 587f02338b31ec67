import { StoreUnavailable } from "./store.ts";

/** Within an epoch, a release upgrades the tables of any earlier version. Nothing carries over between epochs. */
export interface Edition {
  epoch: number;
  version: number;
}

export const CURRENT: Edition = { epoch: 1, version: 2 };
export const EMPTY: Edition = { epoch: CURRENT.epoch, version: 0 };
/** Tables that some other program made. */
export const FOREIGN: Edition = { epoch: 0, version: 0 };

/** What must be done to open a store of this edition. Throws if it must be left untouched. */
export function planFor({ epoch, version }: Edition, store: string, mayReset: boolean): "use" | "upgrade" | "reset" {
  if (epoch !== CURRENT.epoch) {
    if (mayReset) return "reset";
    const found = epoch === FOREIGN.epoch ? "holds tables that Stepgate did not make" : `is of schema epoch ${epoch}`;
    throw new StoreUnavailable(
      `${store} ${found}, and this release needs epoch ${CURRENT.epoch}. ` +
        "Choose another store, or set MEMORY_SCHEMA_RESET_MODE=reset to rename this one aside and start empty.",
    );
  }
  if (version > CURRENT.version) {
    throw new StoreUnavailable(
      `${store} is of schema version ${version}, and this release knows ${CURRENT.version}. Upgrade Stepgate.`,
    );
  }
  return version < CURRENT.version ? "upgrade" : "use";
}

export function asideSuffix({ epoch }: Edition): string {
  return `epoch${epoch}_${Date.now()}`;
}
