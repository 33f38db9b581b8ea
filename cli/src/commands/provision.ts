import { createKubeClient } from "@spoor/kube/client";
import { loadKubeConfig } from "@spoor/kube/kubeconfig";
import { type Command, Option } from "commander";
import { kubeconfigOption, withExamples } from "../options.ts";
import { note, warn } from "../output.ts";
import {
  makeSecret,
  missingSecret,
  readSecret,
  type SecretData,
  type Use,
  USES,
} from "@spoor/server/provision/secrets";
import { connectWebhook } from "@spoor/server/provision/webhook";

type ProvisionOptions = Partial<Record<`${Use}Secret`, string>> & {
  kubeconfig?: string;
  namespace: string;
  service: string;
  make?: Use[];
  webhook?: string;
};

export function define(command: Command): void {
  command
    .description(
      "Makes the Secrets that the Helm chart needs, and gives its webhook the token and the certificate. " +
        "It never changes a Secret that exists. The chart runs it as a Job.",
    )
    .addOption(kubeconfigOption())
    .requiredOption("--namespace <name>", "the release's namespace")
    .requiredOption("--service <name>", "the Service that the certificate is for")
    .addOption(new Option("--make <secrets...>", "those to make if they are missing").choices(USES));
  for (const use of USES) command.option(`--${use}-secret <name>`, `the name of the ${use} Secret`);
  command.option("--webhook <name>", "the ValidatingWebhookConfiguration to complete");
  withExamples(
    command,
    "spoor provision --namespace spoor --service spoor --make tls --tls-secret spoor-tls",
  ).action(provision);
}

async function provision(options: ProvisionOptions): Promise<void> {
  const client = createKubeClient(loadKubeConfig(options.kubeconfig));
  const secrets: Partial<Record<Use, SecretData>> = {};
  for (const use of USES) {
    const name = options[`${use}Secret`];
    if (!name && options.make?.includes(use))
      warn(`--make ${use} makes nothing without --${use}-secret NAME`);
    if (!name) continue;
    const place = { namespace: options.namespace, name };
    const existing = await readSecret(client, place);
    if (!existing && !options.make?.includes(use)) throw missingSecret(place);
    secrets[use] = existing ?? (await makeSecret(client, place, use, options.service));
    note(`${existing ? "kept" : "made"} the Secret ${name}`);
  }
  if (!options.webhook) return;
  await connectWebhook(client, options.webhook, secrets);
  note(`connected the webhook ${options.webhook}`);
}
