import type { Json } from "@spoor/core/general/json";
import { toYaml } from "@spoor/core/render/yaml";

/** Shows each of several values as YAML. Of files, it shows only the lines from the first difference to the last. */
export function excerpter(values: readonly (Json | undefined)[]): (value: Json) => string {
  const isFile = (value: Json | undefined): value is string =>
    typeof value === "string" && value.includes("\n");
  const files = values.filter(isFile).map((text) => text.split("\n"));
  const room = files.length > 1 ? Math.min(...files.map((lines) => lines.length)) - 1 : 0;
  const isShared = (index: number): boolean =>
    files.every((lines) => lines.at(index) === files[0]!.at(index));
  let [head, tail] = [0, 0];
  while (head < room && isShared(head)) head++;
  // Files that are all alike differ only from a cluster that has none.
  if (files.every((lines) => lines.join("\n") === files[0]!.join("\n"))) head = 0;
  else while (head + tail < room && isShared(-1 - tail)) tail++;

  return (value) => {
    if (!isFile(value)) return toYaml(value).trimEnd();
    const lines = value.split("\n");
    return `${head > 0 ? "… " : ""}${lines.slice(head, lines.length - tail).join("\n")}${tail > 0 ? " …" : ""}`;
  };
}
