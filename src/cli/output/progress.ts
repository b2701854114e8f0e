import type { StartView } from "../../engine/status/views.ts";
import { number } from "../../wording.ts";
import { plain } from "./terminal.ts";

const barWidth = 24;

/** How many records are read, with a bar where their total is known. */
export function readLine({ read, total }: { read: number; total?: number }): string {
  if (!total) return `${number(read)} read`;
  // The total is an estimate.
  const bar = "#".repeat(Math.round(Math.min(1, read / total) * barWidth)).padEnd(barWidth, ".");
  return `[${bar}] ${number(read)} of ${number(total)} read`;
}

export function progressLine({ progress, counts }: StartView): string {
  const written = counts ? counts.insert + counts.update + counts.delete : 0;
  const waiting = progress?.waitingFor ? `, waiting for ${plain(progress.waitingFor)}` : "";
  return `${readLine(progress ?? { read: 0 })}, ${number(written)} written${waiting}`;
}

/** Replaces the terminal's last line. Pipes and logs get none of this. */
export function showProgress(line: string): void {
  const { stderr } = process;
  if (!stderr.isTTY) return;
  stderr.cursorTo(0);
  stderr.write(line.slice(0, (stderr.columns || 80) - 1));
  stderr.clearLine(1);
}
