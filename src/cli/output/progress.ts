import type { StartView } from "../../engine/status/views.ts";
import { number } from "../../wording.ts";
import { plain } from "./terminal.ts";

const barWidth = 24;

export function progressLine({ progress, counts }: StartView): string {
  const read = progress?.read ?? 0;
  const written = counts ? counts.insert + counts.update + counts.delete : 0;
  const waiting = progress?.waitingFor ? `, waiting for ${plain(progress.waitingFor)}` : "";
  if (!progress?.total) return `${number(read)} read, ${number(written)} written${waiting}`;
  // The total is an estimate.
  const share = Math.min(1, read / progress.total);
  const bar = "#".repeat(Math.round(share * barWidth)).padEnd(barWidth, ".");
  return `[${bar}] ${number(read)} of ${number(progress.total)} read, ${number(written)} written${waiting}`;
}

/** Replaces the terminal's last line. Pipes and logs get none of this. */
export function showProgress(line: string): void {
  const { stderr } = process;
  if (!stderr.isTTY) return;
  stderr.cursorTo(0);
  stderr.write(line.slice(0, (stderr.columns || 80) - 1));
  stderr.clearLine(1);
}
