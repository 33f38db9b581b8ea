/** Who made a change, how that is known, and what set it off. */
import type { ChangeDetail } from "@spoor/client/api-client";
import type { Actor } from "@spoor/core/changes/change";
import { printable } from "@spoor/core/general/printable";
import { gradeMeaning, leadActor, VERBS } from "@spoor/core/render/actor";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { changeLink } from "../app/links.ts";
import { ActorName, ObjectName, Who } from "../parts/names.tsx";
import { sentence } from "../parts/states.tsx";
import { Time, useTimeFormat } from "../parts/time.tsx";

const GRADE_LOOKS = { exact: "good", likely: "warn", ambiguous: "warn", manager: "", unknown: "" };

export function Facts({ facts }: { facts: Record<string, string | false | undefined> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{printable(value)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Provenance({ change }: { change: ChangeDetail }): ReactNode {
  const { actor, evidence, causedBy } = change;
  const lead = leadActor(change);
  const format = useTimeFormat();
  return (
    <>
      <GradedActor title={lead === actor ? "Who" : "Requested by"} actor={lead} />
      {lead !== actor && <GradedActor title="Carried out by" actor={actor} />}
      {causedBy && (
        <section>
          <h2>Cause</h2>
          <Link className="cause" href={changeLink(causedBy.id)}>
            <Who change={causedBy} /> {VERBS[causedBy.isDeletion ? "delete" : causedBy.type]}{" "}
            <ObjectName object={causedBy} /> <Time value={causedBy.time} />
          </Link>
        </section>
      )}
      {evidence.map((write, index) => (
        <section key={index}>
          <h2>Evidence</h2>
          <p>{sentence(write.reason)}</p>
          <Facts
            facts={{
              Source: write.source,
              Request: `${write.verb} ${write.type}${write.subresource ? `/${write.subresource}` : ""}`,
              User: write.user,
              As: write.as,
              Session: write.session,
              Time: format.short(write.time),
              From: write.sourceAddress,
              Client: write.userAgent,
              "Audit ID": write.auditId,
            }}
          />
        </section>
      ))}
    </>
  );
}

function GradedActor({ title, actor }: { title: string; actor: Actor }): ReactNode {
  const { grade, manager, groups } = actor;
  return (
    <section>
      <h2>{title}</h2>
      <ActorName actor={actor} isFull />
      <p>
        <span className={`tag ${GRADE_LOOKS[grade]}`}>{grade}</span> {sentence(gradeMeaning(actor))}
      </p>
      <Facts facts={{ Tool: grade !== "manager" && manager, Groups: groups?.join(", ") }} />
    </section>
  );
}
