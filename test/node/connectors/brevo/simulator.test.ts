// The simulator, as Brevo's official client sees it.
import { BrevoClient } from "@getbrevo/brevo";
import { expect, test } from "vitest";
import { createBrevoSimulator } from "../../../../simulators/brevo/index.ts";
import { testClock } from "../../../support/client.ts";
import { baseUrl, many, person } from "./open.ts";

const email = person(0);

function official(options = { rateLimits: false }) {
  const sim = createBrevoSimulator(options);
  const fetch = (url, init) => sim.fetch(new Request(url, init));
  return { sim, client: new BrevoClient({ apiKey: sim.apiKey, baseUrl, fetch, maxRetries: 0 }) };
}

test("contacts, attributes, folders and lists", async () => {
  const { contacts } = official().client;
  await contacts.createAttribute({ attributeCategory: "normal", attributeName: "SCORE", type: "float" });
  const folder = await contacts.createFolder({ name: "Shop" });
  const list = await contacts.createList({ name: "News", folderId: folder.id });
  const { id } = await contacts.createContact({ email, attributes: { SCORE: 1 } });
  await contacts.updateBatchContacts({ contacts: [{ id, attributes: { SCORE: 2 } }] });
  const added = await contacts.addContactToList({ listId: list.id, body: { emails: [email, person(1)] } });
  expect(added.contacts).toEqual({ success: [email], failure: [person(1)] });
  expect(await contacts.getContactInfo({ identifier: email })).toMatchObject({ id, attributes: { SCORE: 2 } });
  expect((await contacts.getContacts({ ids: [id, 99], listIds: [list.id] })).count).toBe(1);
  expect((await contacts.getContactsFromList({ listId: list.id })).count).toBe(1);
  await contacts.deleteContact({ identifier: id });
  await expect(contacts.getContactInfo({ identifier: id })).rejects.toMatchObject({ statusCode: 404 });
});

test("an import is queued, and reports its bad rows", async () => {
  const { sim, client } = official();
  sim.faults.importMs = 3_600_000;
  const { processId } = await client.contacts.importContacts({ listIds: [2], jsonBody: [{ email }, { email: "bad" }] });
  expect((await client.process.getProcess({ processId })).status).toBe("queued");
  sim.finishImports();
  const [{ info }] = (await client.process.getProcesses()).processes;
  expect(await (await sim.fetch(new Request(info.import.invalid_emails))).text()).toContain("bad");
  expect(sim.contacts()).toHaveLength(1);
});

test("email, campaigns, events, companies, deals and the shop", async () => {
  const { sim, client } = official();
  expect((await client.account.getAccount()).companyName).toBe("Example Shop");
  const [sender] = (await client.senders.getSenders()).senders;
  await client.transactionalEmails.sendTransacEmail({ to: [{ email }], templateId: 1 });
  const draft = { name: "A", subject: "B", sender: { id: sender.id }, templateId: 1, recipients: { listIds: [2] } };
  await client.emailCampaigns.sendEmailCampaignNow({
    campaignId: (await client.emailCampaigns.createEmailCampaign(draft)).id,
  });
  await client.event.createEvent({ event_name: "seen", identifiers: { email_id: email } });
  await client.companies.createACompany({ name: "Acme" });
  await client.deals.createADeal({ name: "Big" });
  await client.ecommerce.createUpdateBatchProducts({ products: [{ id: "p", name: "P" }] });
  const at = "2027-01-01T00:00:00Z";
  const products = [{ productId: "p", price: 1, quantity: 1 }];
  await client.ecommerce.createBatchOrder({
    orders: [
      { id: "o", createdAt: at, updatedAt: at, status: "paid", amount: 1, products, identifiers: { ext_id: "1" } },
    ],
  });
  const { emails, events, companies, deals, orders, campaigns } = sim.state;
  expect([emails, events, companies, deals, Object.keys(orders)].map(({ length }) => length)).toEqual([1, 1, 1, 1, 1]);
  expect(campaigns[0].status).toBe("sent");
  expect((await client.ecommerce.getProducts({ ids: ["p"] })).count).toBe(1);
});

test("it is as unkind as Brevo", async () => {
  const { sim, client } = official();
  const { contacts } = client;
  await contacts.createContact({
    email,
    emailBlacklisted: true,
    attributes: { SMS: "+33612345678", NOPE: 1, FIRSTNAME: 5 },
  });
  expect(sim.contact(email).attributes).toEqual({ SMS: "33612345678" });
  await expect(
    contacts.createContact({ email: person(1), attributes: { SMS: "0033612345678" } }),
  ).rejects.toMatchObject({
    body: { code: "duplicate_parameter", metadata: { duplicate_identifiers: ["SMS"] } },
  });
  await expect(contacts.updateBatchContacts({ contacts: [{ email }, { email: person(1) }] })).rejects.toMatchObject({
    statusCode: 404,
    body: { message: "No contact found for indexes 1" },
  });
  await contacts.updateContact({ identifier: email, attributes: { EMAIL: person(2) } });
  expect(sim.contact(person(2)).emailBlacklisted).toBe(false);
});

test("the eleventh contacts request of a second gets a 429", async () => {
  const { sim, client } = official({ now: testClock().now });
  await Promise.allSettled(many(11, () => client.contacts.getLists()));
  expect(sim.requests.map(({ status }) => status)).toEqual([...Array(10).fill(200), 429]);
});

test("its state survives as JSON", async () => {
  const { sim } = official();
  sim.addContact({ email });
  const { client } = official({ state: JSON.parse(JSON.stringify(sim.state)) });
  await expect(client.contacts.createContact({ email })).rejects.toMatchObject({ statusCode: 400 });
  expect(await client.contacts.createContact({ email: person(1) })).toEqual({ id: 2 });
});
