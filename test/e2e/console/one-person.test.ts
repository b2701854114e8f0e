import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { decisionsOn, devices, hostile, inspect, press, textOf, useConsole } from "../../support/console.ts";

const site = useConsole();

test.for(devices)("on a $name screen, a person is found, downloaded and erased with one approval", async (device) => {
  const email = `leaving-${device.name}@shop.example`;
  site.brevo.addContact({ email, emailBlacklisted: true, attributes: { FIRSTNAME: hostile } });
  const page = await site.open(device, "/records");
  await page.getByLabel("Email address or phone number").fill("42");
  await press(page, "Search");
  expect(await textOf(page, "[role=alert]")).toContain("not one email address");
  await page.getByLabel("Email address or phone number").fill(email);
  await press(page, "Search");
  expect(await textOf(page, "main")).toMatch(/Found 1 record in 1 connection.*FIRSTNAME/);
  expect(page.url()).not.toContain("leaving");
  await inspect(page, "person");

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download as JSON" }).click();
  const { found } = JSON.parse(await readFile(await (await download).path(), "utf8"));
  expect(found).toMatchObject([{ stream: "contacts", records: [{ email, FIRSTNAME: hostile }] }]);

  await press(page, "Plan their erasure");
  expect(await textOf(page, "main")).toMatch(new RegExp(`Erase ${email} everywhere.*Anonymise 1 record in contacts`));
  expect(await decisionsOn(page)).toEqual(["approve_and_apply", "reject"]);
  await inspect(page, "erasure");

  await press(page, "Approve and erase 1 record now");
  expect(site.brevo.contact(email)).toMatchObject({ emailBlacklisted: true });
  expect(await textOf(page, "main")).toMatch(/Remains Opt-out kept 1 record in contacts/);
  expect(await page.content()).not.toContain(email);
  await inspect(page, "erasure-receipt");
});
