import type { ServerResponse } from "node:http";

const RECHECK_MS = 1000;

/** The responses under way. A stream outlasts the check that let it begin, so it is checked again while it is open. */
export class Admissions {
  readonly #passes = new Map<ServerResponse, string | undefined>();

  add(response: ServerResponse, pass: string | undefined, isStillAdmitted: () => Promise<boolean>): void {
    if (response.closed) return;
    const recheck = async (): Promise<void> => {
      // A store that fails has nothing to tell a stream either.
      if (!(await isStillAdmitted().catch(() => true))) response.destroy();
      else if (!response.closed) timer.refresh();
    };
    const timer = setTimeout(recheck, RECHECK_MS).unref();
    this.#passes.set(response, pass);
    response.on("close", () => {
      clearTimeout(timer);
      this.#passes.delete(response);
    });
  }

  endAllOf(pass: string | undefined): void {
    for (const [response, held] of this.#passes) if (pass && held === pass) response.destroy();
  }
}
