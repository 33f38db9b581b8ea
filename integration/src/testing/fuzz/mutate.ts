import fc from "fast-check";

const TOKENS = [
  ...Array.from("[]{}()\"'\\.*=!,:$@?-+ \n\r\t\0\u001b\ud800é😀#&|<>%"),
  "..",
  "[*]",
  "?(@.",
  " in (",
  "${",
  "---\n",
  "&a [*a]",
  "!!binary ",
  "__proto__",
  "constructor",
  "toString",
  "9".repeat(30),
  "1e999",
];

const VALUES = [
  null,
  true,
  0,
  -1,
  0.5,
  1e300,
  "",
  "0",
  "__proto__",
  "constructor",
  "../..",
  "\ud800",
  "9999-99-99",
  "+275760-09-13T00:00:00Z",
  "0000-01-01T00:00:00Z",
  [],
  {},
  [null],
  [[]],
  [{}],
  JSON.parse('{"__proto__":{"polluted":1}}'),
];

const edit = fc.record({
  kind: fc.constantFrom("insert", "insert", "cut", "repeat", "value", "value", "value", "key"),
  at: fc.nat(1e6),
  length: fc.integer({ min: 1, max: 6 }),
  token: fc.constantFrom(...TOKENS),
  value: fc.constantFrom(...VALUES),
  // Long runs are what make a careless parser quadratic.
  times: fc.constantFrom(2, 40, 300, 20_000),
});

/** A valid sample with a few edits, which gets much deeper into a parser than random text does. */
export function mutated(samples: string[]): fc.Arbitrary<string> {
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) =>
      edits.reduce((text, { kind, at, length, token, value, times }) => {
        const start = at % (text.length + 1);
        const [head, slice, tail] = [
          text.slice(0, start),
          text.slice(start, start + length),
          text.slice(start + length),
        ];
        if (kind === "cut") return head + tail;
        if (kind === "repeat") return head + slice.repeat(times) + tail;
        return (
          (kind !== "insert" && withinJson(text, at, kind === "key" ? token : undefined, value)) ||
          head + token + slice + tail
        );
      }, sample),
    );
}

/** Replaces one value, or renames one key, in one line of JSON. Shallow places, which matter most, are as likely as deep ones. */
function withinJson(
  text: string,
  at: number,
  newKey: string | undefined,
  value: unknown,
): string | undefined {
  const lines = text.split("\n");
  const index = at % lines.length;
  try {
    const root = JSON.parse(lines[index]!);
    let [parent, dice] = [root, Math.floor(at / lines.length)];
    for (;;) {
      const keys = Object.keys(parent);
      const key = keys[dice % keys.length]!;
      dice = (Math.imul(dice + 1, 2654435761) >>> 8) + 1;
      const child = parent[key];
      if (dice % 4 > 0 && typeof child === "object" && child && Object.keys(child).length > 0) parent = child;
      else {
        Object.defineProperty(parent, newKey ?? key, {
          value: newKey ? child : value,
          enumerable: true,
          configurable: true,
        });
        return lines.with(index, JSON.stringify(root)).join("\n");
      }
    }
  } catch {
    return undefined;
  }
}
