import fc from "fast-check";
import { expect, it } from "vitest";
import { foldChanges } from "./fold.ts";

const change = (id, { cause = "", path = "spec.replicas", kind = "machine" } = {}) => ({
  id,
  cause: cause ? { id: cause } : undefined,
  actor: { grade: "exact", kind },
  fields: [{ path }],
});
const shape = (changes, foldsNoise = true) =>
  foldChanges(changes, foldsNoise ? {} : { text: "timeout" }).map((group) =>
    [group.change, ...group.folded].map(({ id }) => id).join(" "),
  );

it("folds follow-on changes under their cause, but never a person's", () => {
  const changes = [
    change("d", { cause: "a" }),
    change("c", { cause: "a", kind: "human" }),
    change("b", { cause: "a" }),
    change("a"),
  ];
  expect(shape(changes)).toEqual(["c", "a d b"]);
});

it("folds the effects of an absent cause, and runs of status, unless the search is pointed", () => {
  const status = { path: "status.ready" };
  const changes = [
    change("d", { cause: "x" }),
    change("c", { cause: "x" }),
    change("b", status),
    change("a", status),
  ];
  expect(shape(changes)).toEqual(["d c", "b a"]);
  expect(shape(changes, false)).toEqual(["d", "c", "b", "a"]);
});

it("folds no follow-on change that the search asks for, even beside its cause", () => {
  expect(shape([change("b", { cause: "a" }), change("a")], false)).toEqual(["b", "a"]);
});

it("never folds a person's edit of status", () => {
  const edits = ["machine", "human", "machine"].map((kind, id) => change(id, { path: "status.ready", kind }));
  expect(shape(edits)).toEqual(["0", "1", "2"]);
});

it("shows each change exactly once, whatever causes what", () => {
  const traits = fc.record({
    cause: fc.option(fc.nat(12).map(String), { nil: undefined }),
    path: fc.constantFrom("spec.replicas", "status.ready"),
    kind: fc.constantFrom("human", "machine"),
  });
  fc.assert(
    fc.property(fc.array(traits), fc.boolean(), (list, foldsNoise) => {
      const changes = list.map((one, index) => change(String(index), one));
      const shown = shape(changes, foldsNoise).flatMap((group) => group.split(" "));
      expect(shown.map(Number).sort((a, b) => a - b)).toEqual([...list.keys()]);
    }),
  );
});
