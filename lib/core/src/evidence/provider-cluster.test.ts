import { expect, it } from "vitest";
import { parseConfig } from "../config/config.ts";
import { providerClusterMatcher, providerClusterOf, remedyFor } from "./provider-cluster.ts";

const RESOURCE_ID =
  "/subscriptions/1/resourceGroups/eu/providers/Microsoft.ContainerService/managedClusters/main";
const NAMED = {
  gke: providerClusterOf({
    resource: { labels: { cluster_name: "main", location: "eu", project_id: "shop" } },
  })!,
  eks: providerClusterOf({ owner: "123", logGroup: "/aws/eks/main/cluster" })!,
  aks: providerClusterOf({ resourceId: RESOURCE_ID.toUpperCase() })!,
};

function accepted(cluster: string, yaml = ""): string {
  const isOwn = providerClusterMatcher(
    cluster,
    parseConfig(yaml, { file: "spoor.yaml", env: {} }).providerNames,
  );
  return Object.entries(NAMED)
    .flatMap(([provider, named]) => (isOwn(named) ? [provider] : []))
    .join();
}

it.each([
  ["main", "gke,eks,aks"],
  ["staging", ""],
  ["constructor", ""],
  ["gke_shop_eu_main", "gke"],
  ["gke_shop_us_main", ""],
  ["arn:aws:eks:eu-west-1:123:cluster/main", "eks"],
  ["arn:aws:eks:eu-west-1:456:cluster/main", ""],
])("without configuration, %s takes the events of: %s", (cluster, providers) => {
  expect(accepted(cluster)).toBe(providers);
});

it.each([
  ["prod", "{ prod: main }", "gke,eks,aks"],
  ["prod", `{ prod: [gke_shop_eu_main, "${RESOURCE_ID}"] }`, "gke,aks"],
  ["main", "{ main: gke_shop_us_main }", ""],
  ["main", "{ prod: gke_shop_eu_main }", "eks,aks"],
  ["prod", '{ prod: "*", other: gke_shop_eu_main }', "eks,aks"],
])("%s with the names %s takes the events of: %s", (cluster, names, providers) => {
  expect(accepted(cluster, `providerNames: ${names}`)).toBe(providers);
});

it.each(Object.entries(NAMED))("gives a remedy that works for %s", (provider, named) => {
  expect(accepted("a: b", /providerNames.*/.exec(remedyFor("a: b", named))![0])).toBe(provider);
});

it("sees no cluster in another log group", () => {
  expect(providerClusterOf({ logGroup: "forwarded" })).toBeUndefined();
});
