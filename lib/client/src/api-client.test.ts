import { failureOf } from "@spoor/core/testing/objects";
import { describe, expect, it } from "vitest";
import { type ClientOptions, createClient } from "./api-client.ts";

const SERVER = "http://127.0.0.1:7766";

const answer = (body: BodyInit, type = "application/json", status = 200) =>
  new Response(body, { status, headers: { "content-type": type } });

/** Gives each answer in turn, and throws those that are errors. */
function clientWith(answers: (Response | Error)[], options: Partial<ClientOptions> = {}) {
  const requests: Request[] = [];
  function fetch(request: Request) {
    const next = answers[requests.push(request) - 1]!;
    if (next instanceof Error) throw next;
    return next;
  }
  return { requests, client: createClient({ server: SERVER, fetch, ...options }) };
}

describe("a request", () => {
  it("keeps a proxy's path, repeats lists, encodes an id, and carries the token", async () => {
    const { client, requests } = clientWith([answer("{}"), answer("{}")], {
      server: `${SERVER}/spoor/`,
      token: "abc\n",
    });
    await client.changes({ kind: ["deploy", "cm"], text: "a&b", limit: 0, cursor: undefined });
    await client.revertPlan("arn:aws/prod#1:7");
    expect(requests.map(({ url }) => url)).toEqual([
      `${SERVER}/spoor/api/v1/changes?kind=deploy&kind=cm&text=a%26b&limit=0`,
      `${SERVER}/spoor/api/v1/changes/arn%3Aaws%2Fprod%231%3A7/revert`,
    ]);
    expect(requests[0]!.headers.get("authorization")).toBe("Bearer abc");
  });

  it("keeps an integer beyond 2^53", async () => {
    const { client } = clientWith([answer('{"fields":[{"after":9007199254740993}]}')]);
    expect((await client.change("prod:1")).fields[0]!.after).toBe(9007199254740993n);
  });

  it.each([
    [400, "invalid"],
    [403, "denied"],
    [404, "not-found"],
    [503, "unavailable"],
  ])("passes on the server's words for a %i", async (status, kind) => {
    const problem = answer('{"detail":"what","hint":"how"}', "application/problem+json", status);
    await expect(clientWith([problem]).client.stats()).rejects.toMatchObject({
      kind,
      message: "what",
      hint: "how",
    });
  });

  it.each([
    [answer("<h1>Sign in</h1>", "text/html"), "answered 200, and not as Spoor does"],
    [answer('{"items":[', "application/json"), "answered with something that is not JSON"],
    [
      new TypeError("fetch failed", { cause: new Error("ECONNREFUSED") }),
      `cannot reach ${SERVER}: ECONNREFUSED`,
    ],
  ])("explains a failure that is not Spoor's: %#", async (failure, words) => {
    await expect(clientWith([failure]).client.stats()).rejects.toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining(words),
    });
  });

  it("rejects with the reason of an abort", async () => {
    const reason = new Error("no longer wanted");
    await expect(clientWith([reason]).client.stats({}, { signal: AbortSignal.abort(reason) })).rejects.toBe(
      reason,
    );
  });

  it.each([
    { server: "localhost:7766" },
    { server: "http://ann:hunter2@127.0.0.1" },
    { server: "http://:hunter2@127.0.0.1" },
    { token: "hunter2 and more" },
    { token: "" },
  ])("is never made with %j, which the error does not repeat", (options) => {
    const { kind, message } = failureOf(() => clientWith([], options));
    expect([kind, message.includes("hunter2")]).toEqual(["invalid", false]);
  });
});

describe("a stream", () => {
  const event = (n: number) => `event: change\nid: at-${n}\ndata: {"id":"später:${n}"}\n\n`;

  /** It comes byte by byte, and so is cut inside lines and characters. */
  function events(text: string, failure?: Error) {
    const bytes = [...Buffer.from(text)];
    const body = new ReadableStream({
      pull(controller) {
        if (bytes.length > 0) controller.enqueue(Uint8Array.of(bytes.shift()!));
        else if (failure) controller.error(failure);
        else controller.close();
      },
    });
    return answer(body, "text/event-stream");
  }

  it("resumes after the last whole event, and tells of an outage once", async () => {
    const { client, requests } = clientWith([
      events(event(1) + event(2).slice(0, -8), new Error("reset")),
      new TypeError("fetch failed"),
      events(event(2)),
    ]);
    const told: (string | undefined)[] = [];
    const ids: string[] = [];
    for await (const { id } of client.stream({}, { onInterruption: (error) => told.push(error?.message) }))
      if (ids.push(id) === 2) break;
    expect(ids).toEqual(["später:1", "später:2"]);
    expect(requests.map(({ url }) => new URL(url).searchParams.get("position"))).toEqual([
      null,
      "at-1",
      "at-1",
    ]);
    expect(told).toEqual([`cannot reach ${SERVER}: reset`, undefined]);
  });

  it.each([
    ["a server that was never there", [new TypeError("fetch failed")], "unavailable"],
    [
      "a token that is revoked",
      [events(": open\n\n"), answer("{}", "application/problem+json", 401)],
      "denied",
    ],
  ])("gives up on %s", async (_, answers, kind) => {
    const changes = clientWith(answers).client.stream()[Symbol.asyncIterator]();
    await expect(changes.next()).rejects.toMatchObject({ kind });
  });

  it("ends quietly when it is aborted", async () => {
    const stop = new AbortController();
    const { client, requests } = clientWith([events(event(1) + event(2))]);
    for await (const _ of client.stream({}, { signal: stop.signal })) stop.abort();
    expect(requests).toHaveLength(1);
  });
});
