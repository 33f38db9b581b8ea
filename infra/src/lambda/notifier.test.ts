import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createDirectoryStore } from "@spoor/archive/store/directory";
import { startReceiver } from "@spoor/notifier/testing/receiver";
import { configMap, createTestArchive } from "@spoor/processor/testing/test-archive";
import { expect, it, onTestFinished } from "vitest";
import { createHandler } from "./notifier.ts";

it("sends each change once, cold at every call, and fails while a route is refused", async () => {
  const [folder, receiver] = [await mkdtemp(join(tmpdir(), "spoor-lambda-")), await startReceiver()];
  onTestFinished(() => Promise.all([rm(folder, { recursive: true }), receiver.stop()]).then(() => {}));
  const t = createTestArchive({ store: createDirectoryStore(folder) });
  const env = {
    SPOOR_ARCHIVE: folder,
    SPOOR_LOG_LEVEL: "error",
    SPOOR_CONFIG_TEXT: `notify: [{ name: all, slack: "${receiver.url}/slack" }]`,
  };
  const invoke = () => createHandler(env)({});

  await invoke();
  await t.send([t.page(1, []), t.event(1, configMap("a", 2))]);
  receiver.fault = () => ({ status: 403, body: "invalid_token" });
  await expect(invoke()).rejects.toThrow("the route all cannot deliver: HTTP 403 invalid_token");
  receiver.fault = () => undefined;
  for (let call = 0; call < 2; call++) await invoke();
  expect(receiver.accepted.map(({ body }) => body.text)).toEqual(["prod · someone created ConfigMap shop/a"]);
});
