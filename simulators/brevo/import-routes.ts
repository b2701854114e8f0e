import { type Context, Hono } from "hono";
import { z } from "zod";
import { type ContactBook, isEmail } from "./contact-book.ts";
import { bodyOf, invalid, missing, pageOf, Refusal } from "./protocol.ts";
import { type Contact, type ImportJob, nextId, type Process, type Values, type World } from "./state.ts";

const request = z.object({
  jsonBody: z.array(
    z.object({ email: z.string().optional(), attributes: z.record(z.string(), z.unknown()).optional() }),
  ),
  listIds: z.array(z.int()).optional(),
  newList: z.object({ listName: z.string(), folderId: z.int() }).optional(),
  emailBlacklist: z.boolean().optional(),
  smsBlacklist: z.boolean().optional(),
  emptyContactsAttributes: z.boolean().optional(),
  updateExistingContacts: z.boolean().optional(),
  disableNotification: z.boolean().optional(),
});

const NEVER = Number.MAX_SAFE_INTEGER;
/** The identifiers by which an import finds a contact, strongest first. */
const PRIORITY = ["EXT_ID", "email", "SMS", "WHATSAPP", "LANDLINE_NUMBER"];

const reportNames: Record<string, string> = {
  invalid: "invalid_emails",
  id: "duplicate_contact_id",
  ext_id: "duplicate_ext_id",
  email: "duplicate_email_id",
  SMS: "duplicate_phone_id",
  WHATSAPP: "duplicate_whatsapp_id",
  LANDLINE_NUMBER: "duplicate_landline_number_id",
};

export function importRoutes(world: World, book: ContactBook): Hono {
  const { state, faults } = world;
  const app = new Hono();

  function shown(c: Context, { id, status, reports }: Process) {
    const link = (name: string) =>
      faults.reports === "counts"
        ? (reports[name]?.length ?? 0)
        : reports[name]
          ? new URL(`/reports/${id}/${name}`, c.req.url).href
          : null;
    const info = { import: Object.fromEntries(Object.values(reportNames).map((name) => [name, link(name)])) };
    return { id, name: "IMPORTUSER", status, ...(status === "completed" && { info }) };
  }

  app.post("/contacts/import", async (c) => {
    if ((await c.req.text()).length > 10_000_000) throw new Refusal(413, "out_of_range", "The body is over 10 MB");
    const { jsonBody: rows, listIds = [], newList, disableNotification, ...flags } = await bodyOf(c, request);
    if (!rows.some(({ email }) => email)) invalid("The file has no identifier");
    book.requireLists(listIds);
    if (newList) {
      const id = nextId(state, "list");
      state.lists.push({ id, name: newList.listName, folderId: newList.folderId });
      listIds.push(id);
    }
    if (listIds.length === 0) throw new Refusal(400, "missing_parameter", "listIds or newList is required");
    if (!disableNotification) state.importNotices++;
    const id = nextId(state, "process");
    // An import that starts while another runs gets stuck.
    const crowded = state.processes.some(({ job, dueAt }) => job && dueAt !== NEVER);
    const dueAt = crowded ? NEVER : world.now() + (faults.importMs ?? 0);
    state.processes.push({ id, status: "queued", dueAt, job: { rows, listIds, ...flags }, reports: {} });
    return c.json({ processId: id }, 202);
  });

  app.get("/processes", (c) => {
    const processes = pageOf(c, state.processes, 10, 50).map((each) => shown(c, each));
    return c.json({ processes, count: state.processes.length });
  });

  app.get("/processes/:id", (c) =>
    c.json(shown(c, state.processes.find(({ id }) => id === Number(c.req.param("id"))) ?? missing("Process"))),
  );

  return app;
}

/** Report files are served without a key, as from a storage bucket. */
export function reportRoutes({ state, faults }: World): Hono {
  return new Hono().get("/reports/:id/:name", (c) => {
    const rows = state.processes.find(({ id }) => id === Number(c.req.param("id")))?.reports[c.req.param("name")];
    if (!rows || faults.reports === "expired") return c.text("<Error><Code>AccessDenied</Code></Error>", 403);
    return c.text(["EMAIL;REASON", ...rows].join("\n"));
  });
}

/** Ends the imports that are due, newest first, since Brevo promises no order. */
export function finishImports(world: World, book: ContactBook, by = world.now()): void {
  for (const process of world.state.processes.toReversed()) {
    if (!process.job || process.dueAt > by) continue;
    process.status = world.faults.importFails ? "failed" : "completed";
    if (process.status === "completed") process.reports = runImport(world, book, process.job);
    delete process.job;
  }
}

function runImport({ faults }: World, book: ContactBook, job: ImportJob): Process["reports"] {
  const reports: Process["reports"] = {};
  const report = (problem: string, email: string) => {
    const name = reportNames[problem] ?? problem;
    reports[name] ??= [];
    reports[name].push(`"${email.replaceAll('"', '""')}";${name}`);
  };
  // The rows are read as a table, so a row that lacks another row's attribute has a blank there.
  const columns = [...new Set(job.rows.flatMap((row) => Object.keys(row.attributes ?? {})))];
  const dropped: unknown[] =
    faults.importDropsBooleans === "false" ? [false] : faults.importDropsBooleans ? [true, false] : [];
  const seen = new Set<string>();
  for (const { email = "", attributes: given = {} } of job.rows) {
    if (!isEmail(email) || seen.has(email.toLowerCase())) {
      report(isEmail(email) ? "email" : "invalid", email);
      continue;
    }
    seen.add(email.toLowerCase());
    if (job.updateExistingContacts === false && book.find("email", email)) continue;
    const cells = columns
      .map((name) => [name, given[name] ?? ""] as const)
      .filter(([, value]) => (value === "" ? job.emptyContactsAttributes : true))
      .filter(([, value]) => !dropped.includes(value));
    const attributes = Object.fromEntries(cells);
    // The contact with the strongest identifier is kept and takes the row's address. Any other is deleted.
    const identifiers = { ...attributes, email } as Values;
    const kept = PRIORITY.map((name) => identifiers[name] && book.find(name, identifiers[name])).find(Boolean);
    try {
      book.prepare(kept as Contact | undefined, {
        attributes: { ...attributes, EMAIL: email },
        forceMerge: true,
        listIds: job.listIds,
        emailBlacklisted: job.emailBlacklist || undefined,
        smsBlacklisted: job.smsBlacklist || undefined,
      })();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      report(error.metadata?.duplicate_identifiers[0] ?? "invalid", email);
    }
  }
  return reports;
}
