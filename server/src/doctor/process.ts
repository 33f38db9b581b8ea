/** Questions to a running Spoor. */
import { type Address, originToReach } from "@spoor/core/general/address";
import { SECOND } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { failed, ok, type Verdict } from "./finding.ts";

export async function ask(address: Address, path: string): Promise<{ ok: boolean; text: string }> {
  const origin = originToReach(address);
  try {
    const response = await fetch(origin + path, { signal: AbortSignal.timeout(10 * SECOND) });
    return { ok: response.ok, text: await response.text() };
  } catch (cause) {
    throw new SpoorError("unavailable", `nothing answers at ${origin}`, {
      cause,
      hint: "Start Spoor, or give doctor the same --listen. For a Pod, use `kubectl exec` or a port-forward.",
    });
  }
}

export async function* checkProcess(address: Address): AsyncGenerator<Verdict> {
  const reply = await ask(address, "/readyz");
  yield reply.ok
    ? ok("it is running and ready")
    : failed(`it is not ready: ${reply.text.trim().slice(0, 200)}`, "Its log says what it is waiting for.");
}
