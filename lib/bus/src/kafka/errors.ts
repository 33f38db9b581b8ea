import { type ErrorKind, messageOf, SpoorError } from "@spoor/core/general/errors";

interface Connection {
  brokers: string[];
  tls?: unknown;
  sasl?: { mechanism: string } | undefined;
}

/** kafkajs wraps an error once for each layer that retried it. */
export function rootCause(error: unknown): Error & { type?: string } {
  if (!(error instanceof Error)) return new Error(String(error));
  const inner = error.cause ?? (error as { errors?: unknown[] }).errors?.[0];
  return inner instanceof Error ? rootCause(inner) : error;
}

/** Says which of brokers, TLS, credentials and rights is wrong. Only an `unavailable` one is worth a retry. */
export function explainKafkaError(error: unknown, { brokers, tls, sasl }: Connection): SpoorError {
  if (error instanceof SpoorError) return error;
  const cause = rootCause(error);
  const reason = messageOf(cause);
  const fail = (kind: ErrorKind, problem: string, hint: string): SpoorError =>
    new SpoorError(kind, `Kafka at ${brokers.join(",")} ${problem}`, { hint, cause: error });

  if (cause.type === "UNSUPPORTED_SASL_MECHANISM" || cause.type === "ILLEGAL_SASL_STATE") {
    return fail(
      "denied",
      `does not offer the login ${sasl?.mechanism}`,
      "Correct --kafka-sasl, or the port.",
    );
  }
  if (cause.name === "KafkaJSSASLAuthenticationError") {
    return fail(
      "denied",
      `did not accept the credentials (${reason})`,
      "Check --kafka-sasl and its user, password or token.",
    );
  }
  if (cause.type?.endsWith("AUTHORIZATION_FAILED")) {
    const hint =
      "Grant Describe and Write on the topic to a sender; to a processor, Read on the topic and the group.";
    return fail("denied", `denied access (${cause.type})`, hint);
  }
  if (/certificate/i.test(reason)) {
    const hint = "Name the broker's authority with --kafka-ca-file; for mutual TLS, check --kafka-cert-file.";
    return fail("denied", `failed the TLS check (${reason})`, hint);
  }
  if (cause.type && /^(INVALID_(SESSION_TIMEOUT|GROUP_ID)|INCONSISTENT_GROUP_PROTOCOL)$/.test(cause.type)) {
    return fail(
      "invalid",
      `refused the consumer group (${reason})`,
      "Use a group that only Spoor uses, with a session timeout that the broker allows.",
    );
  }
  const security = `whether that port expects TLS (now ${tls ? "on" : "off"}) or SASL (now ${sasl ? "on" : "off"})`;
  // kafkajs takes the refusal of a token for a success, and then sees only a closed connection.
  const token = sasl && /oauthbearer|msk-iam/.test(sasl.mechanism) ? " A refused token looks the same." : "";
  return fail("unavailable", `is not available (${reason})`, `Check --brokers, and ${security}.${token}`);
}
