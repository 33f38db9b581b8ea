import { createRequire } from "node:module";
import { expect, it } from "vitest";
import { explainKafkaError } from "./errors.ts";

const require = createRequire(import.meta.url);
const { createErrorFromCode, errorCodes } = require("kafkajs/src/protocol/error.js");
const { KafkaJSConnectionError, KafkaJSNotImplemented, KafkaJSNumberOfRetriesExceeded } = require("kafkajs");

const explain = (error: Error) => explainKafkaError(error, { brokers: ["127.0.0.1:9092"] });
const answer = (type: string): Error =>
  createErrorFromCode(errorCodes.find((known: { type: string }) => known.type === type).code);

it.each([
  ["INVALID_TIMESTAMP", "invalid"],
  ["INVALID_RECORD", "invalid"],
  ["INVALID_TOPIC_EXCEPTION", "invalid"],
  ["INVALID_REQUIRED_ACKS", "invalid"],
  ["RECORD_LIST_TOO_LARGE", "invalid"],
  ["POLICY_VIOLATION", "invalid"],
  ["UNSUPPORTED_VERSION", "invalid"],
  ["UNSUPPORTED_FOR_MESSAGE_FORMAT", "invalid"],
  ["UNSUPPORTED_COMPRESSION_TYPE", "invalid"],
  ["GROUP_MAX_SIZE_REACHED", "invalid"],
  ["INCONSISTENT_GROUP_PROTOCOL", "invalid"],
  ["SASL_AUTHENTICATION_FAILED", "denied"],
  ["TOPIC_AUTHORIZATION_FAILED", "denied"],
])("does not take %s for an outage", (type, kind) => {
  expect(explain(answer(type))).toMatchObject({
    kind,
    message: expect.not.stringContaining("not available"),
  });
});

it.each([
  "LEADER_NOT_AVAILABLE",
  "REQUEST_TIMED_OUT",
  "NOT_ENOUGH_REPLICAS",
  "KAFKA_STORAGE_ERROR",
  "UNKNOWN",
  "BROKER_NOT_AVAILABLE",
  "REBALANCE_IN_PROGRESS",
  "UNKNOWN_MEMBER_ID",
])("takes %s for an outage, also once kafkajs has given up on it", (type) => {
  const exhausted = new KafkaJSNumberOfRetriesExceeded(answer(type), { retryCount: 4, retryTime: 1 });
  expect([explain(answer(type)).kind, explain(exhausted).kind]).toEqual(["unavailable", "unavailable"]);
});

it("judges codes that are newer than kafkajs, and its own errors", () => {
  const errors = [
    createErrorFromCode(100),
    createErrorFromCode(97),
    new KafkaJSConnectionError("Connection error: ECONNREFUSED"),
    new KafkaJSNotImplemented("a codec"),
  ];
  expect(errors.map((error) => explain(error).kind)).toEqual([
    "unavailable",
    "invalid",
    "unavailable",
    "invalid",
  ]);
});
