import { BOOKKEEPING, withoutIgnored } from "@spoor/core/diff/ignore";
import type { KubeObject } from "@spoor/core/objects/object";
import type { Hunk } from "@spoor/core/render/hunks";
import { yamlLines } from "@spoor/core/render/yaml";
import { type ReactNode, useMemo } from "react";
import { useKeys } from "../app/keys.ts";
import { diffLayout } from "../app/preferences.ts";
import { Choice } from "../parts/controls.tsx";
import { formatCount } from "../parts/numbers.ts";
import { Diff } from "./diff.tsx";

/** A diff with its controls. `before` supplies the lines that the hunks leave out. */
export function DiffCard(props: {
  hunks: Hunk[];
  before: KubeObject | null | undefined;
  children: ReactNode;
}): ReactNode {
  const { hunks, before, children } = props;
  const layout = diffLayout.use();
  const oldLines = useMemo(
    () => (before ? yamlLines(withoutIgnored(before, BOOKKEEPING)).map(({ text }) => text) : undefined),
    [before],
  );
  const count = (sign: string): string =>
    formatCount(hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line.sign === sign).length, 0));
  useKeys({ s: () => diffLayout.set(layout === "split" ? "unified" : "split") });

  return (
    <section className="card">
      <header>
        <div className="grow">{children}</div>
        <span className="good">+{count("+")}</span>
        <span className="bad">−{count("-")}</span>
        <Choice
          label="Layout"
          choices={{ unified: "Unified", split: "Split" }}
          value={layout}
          onChange={diffLayout.set}
        />
      </header>
      <Diff hunks={hunks} oldLines={oldLines} isSplit={layout === "split"} />
    </section>
  );
}
