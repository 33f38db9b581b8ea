/** The small shop that the demo's clusters run. */

export const SETTINGS = `[checkout]
currency = EUR
timeout = 30s
retries = 3

[cache]
size = 512
ttl = 5m
`;

function deployment(name: string, image: string, replicas: number, env: object[] = []) {
  const labels = { app: name };
  const resources = { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } };
  const container = {
    name: "app",
    image: `ghcr.example/shop/${image}`,
    ports: [{ name: "http", containerPort: 8080 }],
    env,
    resources,
  };
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [container] } },
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name, labels }, spec };
}

export const SHOP = {
  apiVersion: "v1",
  kind: "List",
  items: [
    deployment("web", "web:1.4.2", 3, [{ name: "LOG_LEVEL", value: "info" }]),
    deployment("checkout", "checkout:2.0.1", 2),
    deployment("coupons", "coupons:0.9.0", 2),
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "web" },
      spec: { selector: { app: "web" }, ports: [{ name: "http", port: 80, targetPort: "http" }] },
    },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { "shop.ini": SETTINGS } },
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "flags" },
      data: { "new-checkout": "off", "free-shipping": "on" },
    },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "old-catalog" }, data: { version: "2025" } },
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "database" },
      stringData: { user: "shop", password: "not-a-real-password" },
    },
  ],
};
