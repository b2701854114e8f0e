// For tests of the pages: local mode with a shop database, a Brevo simulator and a signed-in browser.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { createBrevoSimulator } from "../../simulators/brevo/index.ts";
import { launchBrowser, signedInPage } from "./browser.ts";
import { startLocal } from "./local.ts";
import { serveOnLoopback } from "./loopback.ts";
import { createDatabase } from "./postgres.ts";

export const phone = { name: "phone", viewport: { width: 375, height: 740 } };
export const desktop = { name: "desktop", viewport: { width: 1280, height: 900 } };
export const devices = [phone, desktop, { ...phone, name: "scriptless", javaScriptEnabled: false }];

export const hostile = `<img src=x onerror=alert(1)></dd><script>alert(2)</script>"'&amp;`;

const axeSource = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const scriptless = new WeakSet();

export function useConsole({ connected = true } = {}) {
  const faults = [];
  const opened = [];
  let session;
  let shops = 0;

  const site = {
    brevo: createBrevoSimulator({ rateLimits: false }),
    /** While this is set, it answers in Brevo's place. */
    brevoFault: undefined,

    /** The owner's page, or with `storageState` someone else's. */
    async open({ name: _, ...device }, path = "/") {
      const page = await site.browser.newPage({ baseURL: site.local.url, storageState: session, ...device });
      opened.push(page);
      if (device.javaScriptEnabled === false) scriptless.add(page);
      page.setDefaultTimeout(20_000);
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("dialog", (dialog) => faults.push(`A dialog opened: ${dialog.message()}`) && dialog.dismiss());
      page.on("console", (line) => {
        const own = !line.location().url.endsWith("/message");
        if (own && line.text().includes("Content Security Policy")) faults.push(line.text());
      });
      await page.goto(path);
      return page;
    },

    /** A new table of customers and a draft sync from it to Brevo. Each call has addresses of its own. */
    async draft({ rows = 60, ...changes } = {}) {
      const name = `customers_${++shops}`;
      const { sql } = site.database;
      await sql`create table ${sql(name)} as
        select id, 'person' || id || ${`@shop${shops}.example`} as email, 'Name ' || id as first_name,
          'Family ' || id as last_name from generate_series(1, ${rows}::int) id`;
      await sql`alter table ${sql(name)} add primary key (id)`;
      const definition = {
        name,
        source: { connection: "shop", stream: name, key: "id" },
        destination: { connection: "brevo", stream: "contacts", matchOn: "email" },
        mapping: { email: "email", FIRSTNAME: "first_name", LASTNAME: "last_name" },
        schedule: "*/15 * * * *",
        ...changes,
      };
      await site.local.call("syncs.save", definition);
      const domain = `shop${shops}.example`;
      return {
        name,
        definition,
        address: (id) => `person${id}@${domain}`,
        delivered: () => [...site.brevo.contacts()].filter(({ email }) => email.endsWith(`@${domain}`)).length,
        edit: (id, values) => sql`update ${sql(name)} set ${sql(values)} where id = ${id}`,
        keep: (count) => sql`delete from ${sql(name)} where id > ${count}`,
        plan: () => site.local.call("syncs.dryRun", { sync: name }),
      };
    },

    propose: (action, input, reason) =>
      site.local.call("brevo.propose", { connection: "brevo", action, input, reason }),
    state: (id, waitSeconds = 0) => site.local.call("state.get", { id, waitSeconds }),
  };

  beforeAll(async () => {
    [site.local, site.browser, site.database, site.server] = await Promise.all([
      startLocal(),
      launchBrowser(),
      createDatabase(),
      serveOnLoopback(async (request) => (await site.brevoFault?.(request)) ?? site.brevo.fetch(request)),
    ]);
    site.brevoConfig = { apiKey: site.brevo.apiKey, baseUrl: `${site.server.url}/v3` };
    const page = await signedInPage(site.browser, site.local);
    session = await page.context().storageState();
    await page.close();
    if (!connected) return;
    const connect = (input) => site.local.call("connections.create", input, site.local.adminToken);
    await connect({ name: "shop", connector: "postgres", config: { url: site.database.url } });
    await connect({ name: "brevo", connector: "brevo", config: site.brevoConfig });
  });

  afterEach(async () => {
    site.brevoFault = undefined;
    await Promise.all(opened.splice(0).map((page) => page.close()));
    expect(faults.splice(0)).toEqual([]);
  });

  afterAll(async () => {
    await Promise.all([site.browser?.close(), site.local?.stop(), site.server?.close()]);
    await site.database?.drop();
  });

  return site;
}

/** Presses a button or a link, and waits for the page that follows. */
export async function press(page, name, within = page) {
  const control = within.getByRole("button", { name, exact: true }).or(within.getByRole("link", { name, exact: true }));
  await Promise.all([page.waitForEvent("load"), control.click()]);
}

export const textOf = async (page, selector = "main") =>
  (await page.locator(selector).innerText()).replace(/\s+/g, " ");

export const decisionsOn = async (page) =>
  Promise.all((await page.locator("button[name=decision]").all()).map((button) => button.getAttribute("value")));

/** The page fits its screen, and axe finds no fault in light or dark. `SCREENSHOTS` names a directory for pictures. */
export async function inspect(page, name) {
  if (scriptless.has(page)) return;
  const { width } = page.viewportSize();
  expect(await page.evaluate(() => document.documentElement.scrollWidth), `${name} fits`).toBeLessThanOrEqual(width);
  await page.evaluate(axeSource);
  const directory = process.env.SCREENSHOTS;
  // Colours are the same at every width, so one width is enough for the second set.
  for (const colorScheme of directory || width === phone.viewport.width ? ["dark", "light"] : ["light"]) {
    await page.emulateMedia({ colorScheme });
    const options = {
      iframes: false,
      preload: false,
      resultTypes: ["violations"],
      ...(colorScheme === "dark" && { runOnly: "color-contrast" }),
    };
    const { violations } = await page.evaluate((given) => window.axe.run(given), options);
    expect(violations.map(({ id, nodes }) => `${name}, ${colorScheme}: ${id} at ${nodes[0].target}`)).toEqual([]);
    if (directory)
      await page.screenshot({ path: join(directory, `${name}-${width}-${colorScheme}.png`), fullPage: true });
  }
}
