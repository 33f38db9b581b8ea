/** The least that an audit log says of a write. */
export const AUDIT_EVENT = {
  auditID: "1",
  stage: "ResponseComplete",
  verb: "patch",
  user: { username: "alice" },
  objectRef: { resource: "pods", namespace: "shop", name: "web" },
  responseStatus: { code: 200 },
  requestReceivedTimestamp: "2026-01-01T00:00:00Z",
};
