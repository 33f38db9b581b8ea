/**
 * Block Kit. A cluster's text goes only into rich-text elements, which Slack never parses, so there is nothing
 * to escape: mrkdwn has no escape for a backtick or an asterisk.
 */
import { printable } from "@spoor/core/general/printable";
import type { Message } from "../message.ts";

export type Element =
  | { type: "text"; text: string; style?: { bold?: true; italic?: true } }
  | { type: "link"; url: string; text: string };
export type Part = { type: "rich_text_section" | "rich_text_preformatted"; elements: Element[] };

// Slack takes 3,000 characters in a section, and counts an escape at its full length.
const MAX_PART_LENGTH = 2800;
const MAX_HEADLINE_LENGTH = 500;
const MAX_URL_LENGTH = 3000;

const graphemes = new Intl.Segmenter("en");

/** Printable, and never cut inside a character or an emoji. */
function cut(text: string, maxLength: number): string {
  const safe = printable(text.slice(0, maxLength + 100)).replaceAll(/\p{Surrogate}/gu, "\ufffd");
  return safe.length <= maxLength
    ? safe
    : `${safe.slice(0, graphemes.segment(safe).containing(maxLength - 1)!.index)}…`;
}

export function plain(text: string, style?: { bold?: true; italic?: true }): Element {
  return { type: "text", text: cut(text, MAX_HEADLINE_LENGTH), ...(style && { style }) };
}

export function link(url: string | undefined, text: string): Element {
  return url && url.length <= MAX_URL_LENGTH
    ? { type: "link", url, text: cut(text, MAX_HEADLINE_LENGTH) }
    : plain(text);
}

export function line(...elements: Element[]): Part {
  return { type: "rich_text_section", elements };
}

/** As many lines as fit, and then how many did not. */
export function lines(
  type: Part["type"],
  all: string[],
  limits: { lines: number; width: number },
  noun = "lines",
): Part {
  const shown: string[] = [];
  let length = 0;
  for (const text of all.slice(0, limits.lines).map((one) => cut(one, limits.width))) {
    length += text.length + 1;
    if (length > MAX_PART_LENGTH) break;
    shown.push(text);
  }
  if (shown.length < all.length) shown.push(`… and ${all.length - shown.length} more ${noun}`);
  return { type, elements: [{ type: "text", text: shown.join("\n") }] };
}

/** `bare` holds nothing from a cluster's objects, for when Slack rejects even the plain text. */
export function slackMessage({
  id,
  headline,
  bare,
  parts,
}: {
  id: string;
  headline: string;
  bare: string;
  parts: Part[];
}): Message {
  const asText = (text: string): object => ({
    text: cut(text, MAX_HEADLINE_LENGTH)
      .replaceAll("&", "&amp;")
      .replaceAll("<", "&lt;")
      .replaceAll(">", "&gt;"),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  });
  const blocks = parts.map((part) => ({ type: "rich_text", elements: [part] }));
  return {
    id,
    summary: headline,
    payloads: [{ ...asText(headline), blocks }, asText(`${headline} (${bare})`), asText(bare)],
  };
}
