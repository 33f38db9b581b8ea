/** `spoor` is the real handler, intake and outbox over a bus that forgets. `bare` only parses and allows. */
import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { CollectorStatus } from "@spoor/collector/collector";
import { evidenceHandler } from "@spoor/collector/evidence/handler";
import { EvidenceIntake } from "@spoor/collector/evidence/intake";
import { Outbox } from "@spoor/collector/outbox";
import { systemClock as clock } from "@spoor/core/general/clock";
import { silentLogger } from "@spoor/core/general/logger";
import { createRedactor } from "@spoor/core/redaction/redactor";

function spoor(): RequestListener {
  const cluster = "bench";
  const outbox = new Outbox({
    cluster,
    sink: { send: async () => {} },
    lingerMs: 500,
    clock,
    logger: silentLogger,
  });
  void outbox.run(new AbortController().signal);
  const status = { scopes: [], counters: { events: 0 } } as unknown as CollectorStatus;
  const intake = new EvidenceIntake({ cluster, sources: ["admission"], clock, logger: silentLogger });
  intake.attach({
    collector: { outbox, status: () => status, knows: () => false, reportSoon() {} },
    redactor: createRedactor({ key: Buffer.from("key"), cluster, tokens: ["bench-token"] }),
  });
  return evidenceHandler({
    tokens: { admission: "bench-token" },
    intakes: new Map([[cluster, intake]]),
    clock,
  });
}

const bare: RequestListener = (request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    const { uid } = (JSON.parse(Buffer.concat(chunks).toString()) as { request: { uid: string } }).request;
    response.end(JSON.stringify({ kind: "AdmissionReview", response: { uid, allowed: true } }));
  });
};

const [kind, folder = ""] = process.argv.slice(2);
const pair = { cert: readFileSync(join(folder, "tls.crt")), key: readFileSync(join(folder, "tls.key")) };
const server = https.createServer(pair, kind === "spoor" ? spoor() : bare);
server.listen(0, "127.0.0.1", () => console.log(String((server.address() as AddressInfo).port)));
