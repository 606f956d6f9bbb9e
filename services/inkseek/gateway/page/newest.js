/**
 * A queue that runs one job at a time and keeps only the newest waiting one.
 * A job is given `isStale()`, which turns true once a newer job has arrived.
 */
export function newestOnly(onBusy = () => {}) {
  let newest = null;
  let busy = false;
  return async (job) => {
    newest = job;
    if (busy) return;
    onBusy((busy = true));
    try {
      while (newest) {
        const running = newest;
        newest = null;
        await running(() => newest !== null);
      }
    } finally {
      onBusy((busy = false));
    }
  };
}
