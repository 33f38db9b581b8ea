import { resourceOf } from "@spoor/core/objects/kinds";
import { expect, it } from "vitest";
import { follow } from "./follow.ts";

it("notices a restore when the probe after a pause is below the event that was waiting", async () => {
  let now = 0;
  const clock = { now: () => now, monotonic: () => now, random: () => 0, sleep: async () => {} };
  const versions = ["7", "10"];
  const api: any = {
    probe: async () => ({ rv: versions.shift() }),
    async watch() {
      now += 60_000;
      return [[{ type: "BOOKMARK", rv: "20" }]];
    },
  };
  const scope = { resource: resourceOf({ apiVersion: "v1", kind: "ConfigMap" }) };
  const { signal } = new AbortController();
  const steps = [];
  for await (const { step } of follow(api, scope, { clock, signal, from: { rv: "7", time: 0 } }))
    if (steps.push(step) === 3) break;
  expect(steps).toEqual(["probe", "watching", "rewound"]);
});
