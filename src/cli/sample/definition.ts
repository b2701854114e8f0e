import type { Definition } from "../../state/definition.ts";

/** The sync that the sample saves as a draft. */
export const customers: Definition = {
  name: "customers",
  source: {
    connection: "shop",
    stream: "customers",
    key: "id",
    cursorField: "updated_at",
    where: [{ field: "accepts_marketing", op: "eq", value: true }],
  },
  destination: { connection: "brevo", stream: "contacts", matchOn: "email", options: { listIds: [2] } },
  mode: "upsert",
  mapping: {
    email: "email",
    FIRSTNAME: "first_name",
    LASTNAME: "last_name",
    COUNTRY: "country",
    TOTAL_SPENT: { from: "total_spent", as: "number" },
    LAST_ORDER: { from: "last_order_at", as: "date" },
  },
  schedule: "*/15 * * * *",
};
