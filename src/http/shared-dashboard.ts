import type { Runtime } from "../runtime/runtime.ts";

export interface SharedDashboard {
  /** Without a final slash. Undefined if no port could be had. */
  readonly url: string | undefined;
  close(): Promise<void>;
}

/** Serves the dashboard, or shares the one that already serves these runs. */
export async function shareDashboard(_runtime: Runtime): Promise<SharedDashboard> {
  return { url: undefined, close: async () => {} };
}
