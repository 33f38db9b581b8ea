import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, messageOf, SpoorError } from "@spoor/core/general/errors";
import { InvalidArgumentError, type Option } from "commander";
import { serverOption } from "../options.ts";
import { type Task, untilAborted } from "./lifetime.ts";

export interface Address {
  host: string;
  port: number;
}

/** A bare port is on loopback, and `:PORT` on every interface. */
export function parseAddress(text: string): Address {
  const match = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text.trim());
  if (!match || Number(match[3]) > 65_535)
    throw new InvalidArgumentError("Write it as HOST:PORT, such as 127.0.0.1:7766.");
  return {
    host: match[1] ?? (match[2] === "" ? "0.0.0.0" : (match[2] ?? "127.0.0.1")),
    port: Number(match[3]),
  };
}

export function listenOption(description: string): Option {
  return serverOption("--listen <address>", description).argParser(parseAddress);
}

// Requests in flight get this long to finish.
const DRAIN_MS = 2000;

/** Listens now, so that a taken port fails the start. The task serves until it is stopped. */
export async function serve(
  server: Server,
  { host, port }: Address,
  flag = "--listen",
): Promise<{ url: string; task: Task }> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const reason = codeOf(cause) === "EADDRINUSE" ? "the port is in use" : messageOf(cause);
    throw new SpoorError("unavailable", `cannot listen on ${host}:${port}: ${reason}`, {
      cause,
      hint: `Choose another address with ${flag}.`,
    });
  }
  // Until the task runs, a failure to start must still end the process.
  server.unref();
  async function task(signal: AbortSignal): Promise<void> {
    server.ref();
    await untilAborted(signal);
    const timer = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
    await once(server.close(), "close");
    clearTimeout(timer);
  }
  const bound = (server.address() as AddressInfo).port;
  return { url: `http://${host.includes(":") ? `[${host}]` : host}:${bound}`, task };
}
