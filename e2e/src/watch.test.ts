import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { defineType } from "./live/fixtures.ts";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { BINARY, createUser, type User } from "./spoor.ts";

let cluster: Cluster;
let user: User;

const maps = (namespace = "default") => `/api/v1/namespaces/${namespace}/configmaps`;
const create = (name: string, namespace?: string, metadata = {}) =>
  cluster.request("POST", maps(namespace), { body: { metadata: { name, ...metadata }, data: { n: "0" } } });
const edit = (name: string, n: string, manager = "editor") =>
  cluster.request("PATCH", `${maps()}/${name}?fieldManager=${manager}`, { body: { data: { n } } });

async function watch(line: string, readyText = "listed; watching") {
  const child = user.start(["watch", "-v", ...line.split(" ")]);
  onTestFinished(() => child.stop("SIGKILL"));
  const sees = (text: string) => child.waitUntil(() => child.output().includes(text), 60_000);
  await sees(readyText);
  const changes = () => (child.output().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
  return { ...child, sees, changes };
}

beforeAll(async () => {
  cluster = await startCluster();
  user = createUser({ KUBECONFIG: cluster.kubeconfig });
  await cluster.kubectl(["create", "namespace", "shop"]);
});
afterAll(() => Promise.all([user?.cleanUp(), cluster?.stop()]));

it("prints stalk's diffs, who made each, a fight and a held deletion", async () => {
  await create("web", "default", { finalizers: ["example.io/hold"] });
  await create("other");
  const run = await watch("CM web -s data");
  await edit("other", "9");
  for (const [n, manager] of ["1 alice", "0 operator", "2 alice", "0 operator"].map((one) => one.split(" ")))
    await edit("web", n!, manager);
  await cluster.request("DELETE", `${maps()}/web`);
  await run.sees("the deletion of ConfigMap default/web is held by finalizers: example.io/hold");
  await cluster.request("PATCH", `${maps()}/web`, { body: { metadata: { finalizers: null } } });
  await run.sees("+++ (none)");
  const output = run.output().replaceAll(/v\d+ \(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\)/g, "vN (TIME)");
  const title = "ConfigMap default/web vN (TIME) (gen. 0)";
  expect(output).toContain(`--- (none)\n+++ ${title}\n@@ -0,0 +1,2 @@\n+data:\n+  "n": "0"\n\n`);
  expect(output).toContain(
    `# updated by alice\n--- ${title}\n+++ ${title}\n@@ -1,2 +1,2 @@ data\n data:\n-  "n": "0"\n+  "n": "1"\n\n`,
  );
  expect(
    output.match(/operator and alice are fighting over ConfigMap default\/web: they flip data.n/g),
  ).toHaveLength(1);
  expect(output).not.toContain("other");
});

it("shows Secrets as fingerprints unless asked", async () => {
  const manifest = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "db" },
    stringData: { key: "hunter2-hunter2" },
  };
  await cluster.kubectl(["apply", "-f", "-"], { input: JSON.stringify(manifest) });
  const [hidden, shown] = await Promise.all([
    watch("secret/db -s metadata -s data"),
    watch("secret/db --show-secrets"),
  ]);
  await Promise.all([hidden.sees("key: redacted:"), shown.sees(btoa("hunter2-hunter2"))]);
  expect(hidden.output()).not.toMatch(new RegExp(`hunter2|${btoa("hunter2-hunter2")}`));
});

it("works with a Role in one namespace", async () => {
  await cluster.kubectl(["create", "role", "reader", "--verb=list,watch", "--resource=configmaps"]);
  await cluster.kubectl(["create", "rolebinding", "reader", "--role=reader", "--user=viewer"]);
  const runs = await Promise.all(
    ["cm -n default", "cm", "cm,secrets -n default"].map((line) => watch(`${line} --context viewer`)),
  );
  await create("by-role");
  for (const run of runs) await run.sees("default/by-role");
  await runs[1]!.sees("watching configmaps only in default");
  await runs[2]!.sees("not watching secrets: secrets is forbidden");
  const { status, stderr } = await user.run(["watch", "cm", "-n", "shop", "--context", "viewer"]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("list and watch on configmaps")]);
});

it("labels each of several clusters", async () => {
  const run = await watch(
    "cm fleet-* -n sh* --context eu=alice --context us=bob --changes-only",
    "[eu] listed",
  );
  await run.sees("[us] listed");
  await create("fleet-elsewhere");
  await create("fleet-1", "shop");
  for (const name of ["eu", "us"])
    await run.sees(`# [${name}] created by e2e\n--- (none)\n+++ ConfigMap shop/fleet-1 `);
  expect(run.output()).not.toContain("elsewhere");
});

it("waits for a kind only when asked to", async () => {
  expect(await user.run(["watch", "deploymnets"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "deployments"?'),
  });
  const run = await watch("widgets --wait-for-kind --changes-only", "waiting until");
  const body = { apiVersion: "example.io/v1", kind: "Widget", metadata: { name: "first" } };
  await cluster.request("POST", await defineType(cluster, "Widget"), { body });
  await run.sees("+++ Widget default/first ");
});

it("reads the stream of kubectl, and ends quietly when its pipe closes", async () => {
  const input = await cluster.kubectl(["get", "configmaps", "-A", "-o", "yaml"]);
  const { stdout } = await user.run(["watch", "-", "-n", "shop", "-j", "{.metadata.name}"], { input });
  expect(stdout.match(/^\+\w.*/gm)).toEqual(["+fleet-1"]);
  const script =
    'set -o pipefail; "$0" "$1" watch clusterroles,clusterrolebindings,apiservices --hide-managed=false | head -1';
  const env = { ...process.env, KUBECONFIG: cluster.kubeconfig };
  expect(
    await promisify(execFile)("bash", ["-c", script, process.execPath, BINARY], { env, timeout: 60_000 }),
  ).toEqual({ stdout: "--- (none)\n", stderr: "" });
});

it("says that it was away, and prints every net difference", async () => {
  for (const name of ["kept", "edited", "deleted", "replaced"]) await create(`net-${name}`);
  const run = await watch("cm net-* -n default --changes-only -o json");
  await cluster.restartApiServer(async () => {
    await run.sees("away from the cluster");
    run.signal("SIGSTOP");
  });
  await edit("net-edited", "1");
  await edit("net-edited", "2");
  for (const name of ["deleted", "replaced"]) await cluster.request("DELETE", `${maps()}/net-${name}`);
  for (const name of ["replaced", "new"]) await create(`net-${name}`);
  // The server has no memory of what came before its start, so the watch cannot resume.
  await cluster.restartApiServer();
  run.signal("SIGCONT");
  await run.sees('"name":"net-deleted"');
  await run.sees("reconnected to the cluster");
  expect(run.changes()).toMatchObject([
    {
      name: "net-edited",
      type: "update",
      inferred: true,
      fields: [{ path: "data.n", before: "0", after: "2" }],
    },
    { name: "net-new", type: "create" },
    { name: "net-replaced", type: "delete" },
    { name: "net-replaced", type: "create" },
    { name: "net-deleted", type: "delete" },
  ]);
});
