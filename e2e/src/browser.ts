import { type Browser, chromium } from "playwright-core";
import { findProgram } from "./servers/programs.ts";

/** The machine's own Chromium: CHROMIUM, or `chromium` on PATH. Playwright turns off its background traffic. */
export async function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.CHROMIUM || (await findProgram("chromium")) });
}
