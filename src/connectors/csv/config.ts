import { z } from "zod";
import { secretHeaders, webAddress } from "../shared/header-config.ts";

function isEncoding(label: string): boolean {
  try {
    return new TextDecoder(label).encoding !== "";
  } catch {
    return false;
  }
}

export const csvConfig = z.strictObject({
  // Whoever has the address of a published sheet or a signed file can read it.
  url: webAddress.meta({ secret: true, title: "Address of the file" }),
  headers: secretHeaders.optional(),
  encoding: z
    .string()
    .refine(isEncoding, "not an encoding's name; try windows-1252 or utf-16le")
    .meta({ title: "Encoding", description: "If not UTF-8, such as windows-1252" })
    .optional(),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, "one character")
    .meta({ title: "Delimiter", description: "If not a comma, semicolon, tab or |" })
    .optional(),
  headerRow: z
    .int()
    .min(0)
    .max(100)
    .meta({ title: "Header row", description: "Its number, if it is not found, or 0 for none" })
    .optional(),
  totalsRows: z
    .enum(["skip", "keep"])
    .meta({ title: "Rows of totals", description: "If a row could be either totals or a record" })
    .optional(),
  decimal: z.enum([".", ","]).meta({ title: "Decimal mark", description: "If the file leaves it open" }).optional(),
  dateOrder: z.enum(["DMY", "MDY"]).meta({ title: "Date order", description: "If the file leaves it open" }).optional(),
});

export type CsvConfig = z.infer<typeof csvConfig>;
