import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Receiver, slackText, startReceiver } from "@spoor/notifier/testing/receiver";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, it } from "vitest";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { createUser, type Service } from "./spoor.ts";

const SECRET = `whsec_${btoa("a signing key of 24 bytes or more")}`;
const user = createUser({ SIEM_SECRET: SECRET });
let cluster: Cluster;
let receiver: Receiver;
let up: Service;

const kubectl = (words: string, as: "alice" | "bob" = "bob") =>
  cluster.kubectl([...words.split(" "), "-n", "shop"], { as });
const to = (path: string) => receiver.accepted.filter((one) => one.path.startsWith(path));
const slackUrl = () => `${receiver.url}/slack/T0/B0/very-secret-hook`;

async function startUp() {
  const source = [
    "--kubeconfig",
    cluster.kubeconfig,
    "--context",
    "prod-eu=admin",
    "--audit-file",
    cluster.auditLog,
  ];
  up = await user.serve(["up", ...source, "--public-url", "https://spoor.example"]);
}

beforeAll(async () => {
  [cluster, receiver] = await Promise.all([
    startCluster({ controllers: true, auditLevel: "RequestResponse" }),
    startReceiver(),
  ]);
  await kubectl("create namespace shop");
  await kubectl("create deployment web --image=web:1 --replicas=3");
  await kubectl('patch deployment web -p {"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}');
  await kubectl("wait deployment/web --for=jsonpath={.status.replicas}=3");
  const notify = [
    { name: "shop", match: { namespace: "shop" }, slack: slackUrl(), window: "2s" },
    {
      name: "siem",
      match: { namespace: "shop" },
      webhook: { url: `${receiver.url}/siem`, secret: "${SIEM_SECRET}" },
    },
  ];
  await writeFile(join(user.home, "spoor.yaml"), JSON.stringify({ notify }));
  await startUp();
});

afterAll(async () => {
  await user.cleanUp();
  await Promise.all([cluster?.stop(), receiver?.stop()]);
});

it("sends one Slack message for a rollout, with the person, the cluster and the diff", async () => {
  await kubectl("set image deployment/web web=web:2", "alice");
  await expect
    .poll(() => to("/siem").filter(({ body }) => body.data.kind === "Pod" && body.data.type === "create"))
    .toHaveLength(3);
  // Messages come in order, so once this one is there, no more are coming for the rollout.
  await kubectl("create configmap marker");
  await expect.poll(() => to("/slack").at(-1)?.body.text).toContain("marker");
  expect(to("/slack").map(({ body }) => body.text)).toEqual([
    "prod-eu · alice updated Deployment shop/web",
    "prod-eu · bob created ConfigMap shop/marker",
  ]);
  expect(slackText(to("/slack")[0]!)).toMatch(
    /- .*image: web:1\n\+ .*image: web:2\nprod-eu:\d+ · actor: exact/,
  );

  const [preview] = await user.json(["notify", "preview", "shop"]);
  expect(preview.latest.map(({ summary }) => summary)).toEqual(to("/slack").map(({ body }) => body.text));
});

it("delivers every change to a webhook, in order, across an outage and a kill", async () => {
  await kubectl("create configmap counter --from-literal=n=0");
  for (let n = 1; n <= 12; n++) {
    await kubectl(`patch configmap counter -p {"data":{"n":"${n}"}}`);
    if (n === 4) receiver.fault = () => ({ status: 503 });
    if (n !== 8) continue;
    await up.stop("SIGKILL");
    receiver.fault = () => undefined;
    await startUp();
  }
  const values = () =>
    to("/siem")
      .map(({ raw, headers }) => (new Webhook(SECRET).verify(raw, headers as any) as any).data)
      .filter(({ name, type }) => name === "counter" && type === "update")
      .map(({ fields }) => Number(fields[0].after));
  await expect.poll(() => [...new Set(values())]).toEqual(Array.from({ length: 12 }, (_, i) => i + 1));
});

it("lets out neither a Secret's value nor its own URLs, even those that lie in the cluster", async () => {
  await kubectl("create secret generic db --from-literal=password=first-hunter2");
  await kubectl('patch secret db -p {"stringData":{"password":"second-hunter2"}}');
  await kubectl(`patch configmap marker -p {"data":{"slack":"${slackUrl()}"}}`, "alice");
  for (const path of ["/siem", "/slack"])
    await expect.poll(() => to(path).some(({ raw }) => /slack\W+redacted:/.test(raw))).toBe(true);
  const everything = [
    ...receiver.attempts.map(({ raw }) => raw),
    up.output(),
    await (await fetch(`${up.url}/metrics`)).text(),
  ].join();
  expect(everything).toContain('spoor_notify_delivered_total{route="shop"}');
  expect(
    ["hunter2", btoa("first-hunter2"), btoa("second-hunter2"), "very-secret-hook", SECRET].filter((secret) =>
      everything.includes(secret),
    ),
  ).toEqual([]);
});

it("sends a sample, and says what to do when that is refused", async () => {
  expect(await user.run(["notify", "test", "siem"])).toMatchObject({
    status: 0,
    stdout: "siem: delivered\n",
  });
  receiver.fault = () => ({ status: 404, body: "no_service" });
  expect(await user.run(["notify", "test", "shop"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/HTTP 404 no_service.*new incoming webhook/),
  });
  expect(await user.run(["notifier"], { env: { SIEM_SECRET: undefined } })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/spoor.yaml:1.*SIEM_SECRET/),
  });
});
