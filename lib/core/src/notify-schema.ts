import * as z from "zod";
import { type FilterInput, filterInputSchema, parseFilter } from "./filter.ts";
import { parsesWith, section, text } from "./schema-parts.ts";

// Not a `format`, because in the file a URL is usually still `${NAME}`.
const url = z.string().refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), {
  message: "it is not an http or https URL",
});

const filter = section(filterInputSchema.shape).superRefine(
  parsesWith((input: FilterInput) => parseFilter(input, { now: Date.now(), allowUnknownKinds: true })),
);

export const notifyRouteSchema = section({
  name: text.describe("Names the route in logs and metrics."),
  match: filter.optional().describe("The changes to send. Without it, all."),
  exclude: filter.optional().describe("The changes to leave out, although they match."),
  slack: url.optional().describe("The URL of a Slack incoming webhook."),
  webhook: section({ url, secret: text.optional().describe("The key that signs each request.") }).optional(),
}).refine((route) => (route.slack === undefined) !== (route.webhook === undefined), {
  message: "a route needs either slack or webhook",
  params: { hint: "Give it one destination. For two, write two routes." },
});

export type NotifyRoute = z.infer<typeof notifyRouteSchema>;
