import { Command } from "commander";
import { afterEach, expect, it, vi } from "vitest";
import { addKafkaOptions, kafkaConnection, topicsToRead } from "./kafka-options.ts";

const connection = (flags: string) =>
  kafkaConnection(
    addKafkaOptions(new Command()).parse(flags.split(" ").filter(Boolean), { from: "user" }).opts(),
    {},
  );

afterEach(() => vi.unstubAllEnvs());

it("reads variables, and protects a login with TLS unless told not to", () => {
  vi.stubEnv("SPOOR_BROKERS", "a:9092, b:9092");
  expect(connection("")).toEqual({ brokers: ["a:9092", "b:9092"] });
  vi.stubEnv("SPOOR_KAFKA_PASSWORD", "p");
  const login = "--kafka-sasl SCRAM-SHA-512 --kafka-username u";
  expect(connection(login)).toMatchObject({ tls: {}, sasl: { mechanism: "scram-sha-512", password: "p" } });
  vi.stubEnv("SPOOR_KAFKA_TLS", "false");
  expect(connection(login).tls).toBeUndefined();
});

it.each([
  ["", "no Kafka brokers"],
  ["--brokers a:1,kafka://b:2", "broker 2 is not written as host:port"],
  ["--brokers a:1 --kafka-sasl gssapi", "must be one of"],
  ["--brokers a:1 --kafka-sasl plain", "needs --kafka-username"],
  ["--brokers a:1 --kafka-sasl msk-iam", "needs AWS_REGION"],
  ["--brokers a:1 --kafka-username u", "need --kafka-sasl"],
  ["--brokers a:1 --kafka-key-file k", "go together"],
  ["--brokers a:1 --kafka-ca-file missing.pem", "cannot read missing.pem"],
])("refuses %j", (flags, message) => expect(() => connection(flags)).toThrow(message));

it("reads lists of topics as people type them", () => {
  const config = { sources: [{ topic: "from-config" }] };
  expect(topicsToRead(["a, b,", "a"], config)).toEqual(["a", "b"]);
  expect(topicsToRead(undefined, config)).toEqual(["from-config"]);
  expect(topicsToRead(undefined, { sources: [] })).toEqual(["spoor.records"]);
});
