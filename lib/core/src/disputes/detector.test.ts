import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Actor } from "../changes/change.ts";
import { HOUR, SECOND } from "../general/clock.ts";
import { type Dispute, DisputeDetector, type Write } from "./detector.ts";

/** `tool`, `user@tool`, `user@` or `?`. */
function actorOf(name: string): Actor {
  const [manager, user] = name.replace("?", "").split("@").reverse();
  return { grade: "manager", kind: "unknown", ...(manager && { manager }), ...(user && { user }) };
}

/** Each word is `writer=value`, where no value is a removal, or a pause such as `3h`. The field starts at 0. */
function disputesIn(story: string, path = "spec.n", collapsed?: true): string[] {
  const detector = new DisputeDetector<Write & { word: string }>();
  const found: (Dispute<Write & { word: string }> | undefined)[] = [];
  let [time, before]: [number, string | undefined] = [0, "0"];
  for (const word of story.split(" ")) {
    const [writer, value] = word.split("=");
    time += value === undefined ? Number.parseInt(word) * HOUR : SECOND;
    if (value === undefined) continue;
    const after = value || undefined;
    found.push(detector.add({ actor: actorOf(writer!), time, word }, { path, before, after, collapsed }));
    before = after;
  }
  return [...found, detector.current].flatMap((one) =>
    one ? `${one.kind} ${one.count}: ${one.proof.map(({ word }) => word).join(" ")}` : [],
  );
}

describe("a fight", () => {
  it("is found in a collapsed field only if its value is put back", () => {
    expect(disputesIn("a=1 b=2 a=3 b=4 a=5", "spec", true)).toEqual([]);
    expect(disputesIn("a=1 b=0 a=1 b=0", "spec", true)).toEqual(["fight 4: a=1 b=0 a=1 b=0"]);
  });

  it.each([
    ["one value put back twice", "hpa=5 argo=0 hpa=6 argo=0"],
    ["new values each time", "a=1 b=2 a=3 b=4 a=5"],
    ["two users of one tool", "ann@helm=1 bob@helm=0 ann@helm=1 bob@helm=0"],
    ["two tools of one user", "ci@helm=1 ci@argo=0 ci@helm=1 ci@argo=0"],
    ["removals that evidence names", "ann@a=1 bob@= ann@a=1 bob@= ann@a=1"],
    ["several writers against one", "hpa=5 argo=0 keda=7 argo=0 hpa=5 argo=0"],
  ])("is found in %s", (_, story) => {
    expect(disputesIn(story)).toEqual([`fight ${story.split(" ").length}: ${story}`]);
  });

  it("names nobody who merely wrote before or after it", () => {
    expect(disputesIn("ci=2 hpa=5 argo=2 hpa=6 argo=2 ann=9 bob=8")).toEqual([
      "fight 4: hpa=5 argo=2 hpa=6 argo=2",
    ]);
  });

  it("is proven by its first and last writes, however long it is", () => {
    const story = Array.from({ length: 1000 }, (_, i) => `${"ab"[i % 2]}=${i + 1}`).join(" ");
    expect(disputesIn(story)).toEqual(["fight 1000: a=1 b=2 a=3 b=4 a=5 b=996 a=997 b=998 a=999 b=1000"]);
  });
});

it.each([
  ["a reconciler", "kubectl-edit=9 argo=0", ["kubectl-edit=9 argo=0"]],
  ["an apply", "kubectl=9 kubectl-client-side-apply=0", ["kubectl=9 kubectl-client-side-apply=0"]],
  ["a redo", "a=1 b=0 a=1", ["a=1 b=0"]],
  ["slow rounds", "a=1 3h b=0 3h a=2 b=0", ["a=1 b=0", "a=2 b=0"]],
])("finds the undone edits in %s", (_, story, expected) => {
  expect(disputesIn(story)).toEqual(expected.map((words) => `undone 2: ${words}`));
});

it.each([
  ["an autoscaler", "hpa=5 hpa=0 hpa=5 hpa=0"],
  ["two hand-overs", "a=1 b=2 a=3 b=4"],
  ["slow turns", "a=1 1h b=2 1h a=3 1h b=4 1h a=5"],
  ["a change of mind after a day", "a=1 25h b=0"],
  ["a pause and a resume", "?= kubectl-rollout=true ?= kubectl-rollout=true ?="],
  ["a rollback by hand", "kubectl-set=1 kubectl=0"],
  ["a rollback of an apply", "kubectl-client-side-apply=1 kubectl=0"],
  ["one user's edit and apply", "ann@kubectl-edit=1 ann@kubectl-client-side-apply=0"],
  [
    "what Kubernetes fills in after each replace",
    `?= ${"kcm@kube-controller-manager=1 ann@kubectl-replace= ".repeat(3).trim()}`,
  ],
])("finds nothing in %s", (_, story) => {
  expect(disputesIn(story)).toEqual([]);
});

it("does not take a taint that Kubernetes puts back for one that it fills in", () => {
  expect(disputesIn("ann@= kcm@kube-controller-manager=0", "spec.taints")).toEqual([
    "undone 2: ann@= kcm@kube-controller-manager=0",
  ]);
});

it("never names an unknown writer, nor one writer against itself", () => {
  const word = fc.tuple(fc.constantFrom("a", "b", "c", "?"), fc.constantFrom("0", "1", "2", ""));
  fc.assert(
    fc.property(fc.array(word, { minLength: 1, maxLength: 10 }), (words) => {
      for (const dispute of disputesIn(words.map((one) => one.join("=")).join(" ")))
        expect(dispute).not.toMatch(/\?|\b([abc])=\d? \1=/);
    }),
  );
});
