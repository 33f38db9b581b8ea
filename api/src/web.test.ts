import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Hono } from "hono";
import { afterAll, expect, it } from "vitest";
import { createWebUi } from "./web.ts";

const root = mkdtempSync(join(tmpdir(), "spoor-web-"));
mkdirSync(join(root, "dist/assets"), { recursive: true });
writeFileSync(join(root, "dist/index.html"), "page");
writeFileSync(join(root, "dist/assets/a-1.js"), "script");
writeFileSync(join(root, "outside.txt"), "outside");
const app = createWebUi(join(root, "dist"));
afterAll(() => rmSync(root, { recursive: true }));

it.each(["/", "/changes/a%2Fb%3A1", "/changes/%E0%A4", "/..%2Foutside.txt"])(
  "answers %s with the page",
  async (path) => {
    const response = await app.request(path);
    expect(await response.text()).toBe("page");
    expect(response.headers.get("cache-control")).toBe("no-cache");
    expect(response.headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self';/,
    );
  },
);

it("compresses an asset, and lets it be cached for good", async () => {
  const response = await app.request("/assets/a-1.js", { headers: { "accept-encoding": "br, gzip" } });
  expect(gunzipSync(await response.arrayBuffer()).toString()).toBe("script");
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": expect.stringContaining("text/javascript"),
    "content-encoding": "gzip",
    "cache-control": expect.stringContaining("immutable"),
  });
});

it.each(["/assets/a-0.js", "/api/v2/changes"])("does not answer %s with the page", async (path) => {
  expect((await app.request(path)).status).toBe(404);
});

it("lets no browser remember that an asset was missing", async () => {
  expect((await app.request("/assets/a-0.js")).headers.get("cache-control")).toBeNull();
});

it.each(["/api", "/api/v2/changes"])("leaves %s to the routes that follow", async (path) => {
  const outer = new Hono().route("/", app).notFound((c) => c.text("not the UI", 404));
  expect(await (await outer.request(path)).text()).toBe("not the UI");
});

it("says so when the UI was not built", async () => {
  expect(await (await createWebUi(join(root, "none")).request("/")).json()).toMatchObject({
    detail: "this build has no web UI",
  });
});
