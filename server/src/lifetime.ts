import { once, setMaxListeners } from "node:events";

export type Task = (signal: AbortSignal) => Promise<unknown>;

/** Aborts at SIGINT or SIGTERM. A second signal ends the process at once, which is safe: only finished commits count. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => (controller.signal.aborted ? process.exit(130) : controller.abort()));
  }
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}

/**
 * Runs the tasks until the signal aborts or one of them fails, so that the process never idles half dead.
 * Then stops them in order, each after the one before has ended.
 */
export async function runTasks(signal: AbortSignal, tasks: Task[]): Promise<void> {
  const failed = new AbortController();
  const running = tasks.map((task) => {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    return { controller, ended: task(controller.signal).catch((error: unknown) => failed.abort(error)) };
  });
  await Promise.race([untilAborted(signal), untilAborted(failed.signal)]);
  for (const { controller, ended } of running) {
    controller.abort();
    await ended;
  }
  failed.signal.throwIfAborted();
}
