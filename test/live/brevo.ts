import { z } from "zod";
import { openApi } from "../../src/connectors/brevo/api.ts";
import { OVERLAP_MS } from "../../src/connectors/brevo/contacts/source.ts";
import {
  contactOf,
  contactPath,
  get,
  imported,
  newAddress,
  newAttribute,
  newContact,
  newList,
  newOrder,
  newRecord,
  send,
} from "./brevo-records.ts";
import { holdsIf, neededIf, notChecked, showedInTime } from "./verdicts.ts";

/** How long a batch of orders gets to be processed. */
const ORDER_MS = 2 * 60_000;

const allowance = ({ headers }, name) => Number(headers.get(`x-sib-ratelimit-${name}`) ?? Number.NaN);
const attributesOf = async (api, email) => (await contactOf(api, email))?.attributes ?? {};
const update = (api, contacts, accept) => send(api, "POST", "/contacts/batch", { contacts }, accept);
const sendOrders = (api, orders, accept) =>
  send(api, "POST", "/orders/status/batch", { orders, historical: true }, accept);

export const brevo = {
  async open(baseUrl, apiKey, host) {
    const api = openApi(baseUrl, apiKey, host);
    await api.get(z.object({ email: z.string() }), "/account");
    return api;
  },
  checks: {
    async "Whether `modifiedSince` is inclusive, its precision and its lag"(api, live) {
      const { id, email } = await newContact(api, live);
      const modifiedSince = new Date(Date.parse((await contactOf(api, email)).modifiedAt) - OVERLAP_MS).toISOString();
      const isListed = async () => {
        const { contacts = [] } = await get(api, "/contacts", { modifiedSince, sort: "desc", limit: 1000 });
        return contacts.some((each) => each.id === id);
      };
      return showedInTime(await live.waitFor(isListed, OVERLAP_MS));
    },

    async "Whether unsubscribes and list changes move `modifiedAt`"(api, live) {
      const [{ email }, list] = [await newContact(api, live), await newList(api, live)];
      const changes = {
        "joining a list": () => send(api, "POST", `/contacts/lists/${list}/contacts/add`, { emails: [email] }),
        "a block": () => send(api, "PUT", contactPath(email), { emailBlacklisted: true }),
      };
      for (const [name, change] of Object.entries(changes)) {
        const { modifiedAt } = await contactOf(api, email);
        await live.nextSecond();
        await change();
        if ((await contactOf(api, email)).modifiedAt === modifiedAt) return holdsIf(true, `${name} did not move it`);
      }
      return neededIf(false, "joining a list and a block both moved it. An unsubscribe link was not tried");
    },

    async "Whether the hourly routes share one allowance"(api) {
      const left = [];
      for (const path of ["/account", "/senders", "/account"])
        left.push(allowance(await api.send({ path }), "remaining"));
      if (left.some(Number.isNaN)) return notChecked("the replies did not state their limit");
      return neededIf(left[0] - left[2] >= 2, `three requests to two routes left ${left.join(", ")}`);
    },

    async "The limits of the product and order batch routes"(api) {
      // An empty batch is refused, and its reply still states the limit.
      const products = await send(api, "POST", "/products/batch", { products: [] }, [400, 403]);
      const orders = await sendOrders(api, [], [400, 403]);
      if (products.status === 403) return notChecked("the eCommerce app is not active");
      const rates = [products, orders].map(
        (reply) => allowance(reply, "limit") / Math.max(allowance(reply, "reset"), 1),
      );
      if (rates.some(Number.isNaN)) return notChecked("the replies did not state their limit");
      return holdsIf(rates[0] >= 2 && rates[1] >= 5, `${rates.map((rate) => +rate.toFixed(2)).join(" and ")} a second`);
    },

    async "What a bad phone number does to a batch update"(api, live) {
      const name = await newAttribute(api, live);
      const [good, bad] = [await newContact(api, live), await newContact(api, live)];
      const rows = [
        { email: good.email, attributes: { [name]: "written" } },
        { email: bad.email, attributes: { SMS: "+9991234567" } },
      ];
      if ((await update(api, rows, [400])).status !== 400) return holdsIf(false, "the batch was taken");
      const written = name in (await attributesOf(api, good.email));
      return neededIf(!written, `it was refused, and the good row was ${written ? "written" : "not written"}`);
    },

    async "The columns and lifetime of import reports"(api, live) {
      const bad = `${live.name()}@example`;
      const { info } = await imported(api, live, [{ email: newAddress(api, live) }, { email: bad }]);
      const reports = Object.values(info?.import ?? {}).filter(Boolean);
      if (reports.length === 0) return holdsIf(false, "an invalid address was not reported");
      for (const link of reports.filter((each) => /^https?:/.test(each))) {
        if ((await api.download(link).catch(() => "")).includes(bad))
          return holdsIf(true, "a report names the address");
      }
      return holdsIf(true, "no report that can be read names the address, so such an import is written again");
    },

    async "Whether imports keep booleans"(api, live) {
      const name = await newAttribute(api, live, { type: "boolean" });
      const rows = [true, false].map((value) => ({ email: newAddress(api, live), attributes: { [name]: value } }));
      await imported(api, live, rows);
      const lost = [];
      for (const { email, attributes } of rows) {
        if ((await attributesOf(api, email))[name] !== attributes[name]) lost.push(attributes[name]);
      }
      if (String(lost) === "true") return holdsIf(false, "false arrived, and true did not");
      return neededIf(lost.length > 0, lost.length > 0 ? `${lost.join(" and ")} did not arrive` : "both arrived");
    },

    async "Whether an erasing import also erases what a row leaves out"(api, live) {
      const [sent, omitted] = [await newAttribute(api, live), await newAttribute(api, live)];
      const { email } = await newContact(api, live, { [omitted]: "kept" });
      const rows = [
        { email, attributes: { [sent]: "a" } },
        { email: newAddress(api, live), attributes: { [sent]: "b", [omitted]: "c" } },
      ];
      await imported(api, live, rows, { emptyContactsAttributes: true });
      const erased = !(await attributesOf(api, email))[omitted];
      return neededIf(erased, `the attribute was ${erased ? "erased" : "kept"}`);
    },

    async "How a direct write clears an attribute"(api, live) {
      const values = { text: "a", float: 1, date: "2020-01-31", boolean: true };
      const types = new Map();
      for (const type of Object.keys(values)) types.set(await newAttribute(api, live, { type }), type);
      const filled = (valueFor) => Object.fromEntries([...types].map(([name, type]) => [name, valueFor(type)]));
      const { email } = await newContact(
        api,
        live,
        filled((type) => values[type]),
      );
      await update(api, [{ email, attributes: filled(() => "") }]);
      const after = await attributesOf(api, email);
      const kept = [...types].filter(([name]) => (after[name] ?? "") !== "").map(([, type]) => type);
      return holdsIf(
        kept.length === 0,
        kept.length > 0 ? `it did not clear: ${kept.join(", ")}` : "it cleared four types",
      );
    },

    async "Whether an empty text clears `EXT_ID` too"(api, live) {
      const [first, second, ext_id] = [await newContact(api, live), await newContact(api, live), live.name()];
      const give = ({ email }, accept) => send(api, "PUT", contactPath(email), { ext_id }, accept);
      await give(first);
      await send(api, "PUT", contactPath(first.email), { attributes: { EXT_ID: "" } }, [400]);
      if ((await attributesOf(api, first.email)).EXT_ID) return holdsIf(false, "the contact kept it");
      const isFree = (await give(second, [400])).status !== 400;
      return holdsIf(isFree, `another contact could ${isFree ? "then" : "still not"} take it`);
    },

    async "Whether an order needs an identifier"(api, live) {
      const { status } = await send(api, "POST", "/orders/status", newOrder(live), [400]);
      return neededIf(status === 400, `an order with none was ${status === 400 ? "refused" : "taken"}`);
    },

    async "Whether an order creates its buyer's contact"(api, live) {
      const email = newAddress(api, live);
      await sendOrders(api, [newOrder(live, { email_id: email })]);
      await live.waitFor(() => contactOf(api, email), ORDER_MS);
      const buyer = await contactOf(api, email);
      const seen = buyer ? `it was created ${buyer.emailBlacklisted ? "blocked" : "mailable"}` : "none was created";
      return neededIf(buyer && !buyer.emailBlacklisted, seen);
    },

    async "Whether a multiple-choice write replaces or appends"(api, live) {
      const name = await newAttribute(api, live, { type: "multiple-choice", multiCategoryOptions: ["a", "b"] });
      const { email } = await newContact(api, live, { [name]: ["a"] });
      await update(api, [{ email, attributes: { [name]: ["b"] } }]);
      const choices = (await attributesOf(api, email))[name] ?? [];
      if (!choices.includes("b")) return holdsIf(false, "the new choice did not arrive");
      return holdsIf(true, choices.includes("a") ? "it appends" : "it replaces");
    },

    async "Whether links sent for a company or deal replace the old ones"(api, live) {
      const [first, second] = [await newContact(api, live), await newContact(api, live)];
      const path = `/companies/${await newRecord(api, live, "/companies", { linkedContactsIds: [first.id] })}`;
      await send(api, "PATCH", path, { linkedContactsIds: [second.id] });
      const { linkedContactsIds = [] } = await get(api, path);
      if (!linkedContactsIds.includes(second.id)) return holdsIf(false, "the new link did not arrive");
      const replaced = !linkedContactsIds.includes(first.id);
      return neededIf(replaced, `a company's old link was ${replaced ? "removed" : "kept"}`);
    },
  },
};
