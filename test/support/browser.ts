import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/chromium.js";

export function launchBrowser() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error("Chromium was not found. Run `npm test`, or set CHROMIUM_PATH.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A page in a new browser context, signed in through the form. `options` are the context's, but for the person. */
export async function signedInPage(
  browser,
  local,
  { email = local.ownerEmail, password = local.ownerPassword, ...options } = {},
) {
  const page = await browser.newPage({ baseURL: local.url, ...options });
  await page.goto("/sign-in");
  await page.fill("[name=email]", email);
  await page.fill("[name=password]", password);
  await page.press("[name=password]", "Enter");
  await page.waitForURL((url) => url.pathname !== "/sign-in");
  return page;
}

/** Presses `approve`, `approve_and_apply` or `reject` on an approval page, and waits for the receipt. */
export async function decide(page, approvalUrl, decision = "approve") {
  await page.goto(approvalUrl);
  await Promise.all([page.waitForEvent("load"), page.click(`[name=decision][value=${decision}]`)]);
}
