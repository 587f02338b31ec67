/** Gives `work` a signal that aborts with `outer` or when the time is up. An abort's reason replaces what `work` throws. */
export async function withDeadline<Value>(
  { seconds, subject, outer }: { seconds: number; subject: string; outer?: AbortSignal },
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const clock = new AbortController();
  const timer = setTimeout(() => clock.abort(new Error(`${subject} timed out after ${seconds} s.`)), seconds * 1000);
  const signal = outer ? AbortSignal.any([outer, clock.signal]) : clock.signal;
  try {
    signal.throwIfAborted();
    return await work(signal);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

/** Stops waiting for work that does not heed the signal by itself. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
