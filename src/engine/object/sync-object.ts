import { DurableObject } from "cloudflare:workers";
import type { Env } from "../../env.ts";
import { createServices } from "../../services.ts";
import { migrate } from "../../state/migrate.ts";
import { type Calls, syncCalls } from "./calls.ts";

type Call<Name extends keyof Calls> = Parameters<Calls[Name]>;

/** One for each sync: its lease, its ledger and the alarm that carries its runs. RPC needs each call as a method. */
export class SyncObject extends DurableObject<Env> {
  readonly #calls = syncCalls(createServices(this.env), this.ctx.storage, this.ctx.id.name as string);

  override async alarm() {
    // After a deploy an alarm can come before any request has brought D1 up to date.
    await migrate(this.env.DB);
    return this.#calls.alarm();
  }

  run(...call: Call<"run">) {
    return this.#calls.run(...call);
  }

  applyPlan(...call: Call<"applyPlan">) {
    return this.#calls.applyPlan(...call);
  }

  wake() {
    return this.#calls.wake();
  }

  startFollowUp() {
    return this.#calls.startFollowUp();
  }

  receipt(...call: Call<"receipt">) {
    return this.#calls.receipt(...call);
  }

  liveStatus(...call: Call<"liveStatus">) {
    return this.#calls.liveStatus(...call);
  }

  dryRun(...call: Call<"dryRun">) {
    return this.#calls.dryRun(...call);
  }

  review(...call: Call<"review">) {
    return this.#calls.review(...call);
  }

  control(...call: Call<"control">) {
    return this.#calls.control(...call);
  }

  explain(...call: Call<"explain">) {
    return this.#calls.explain(...call);
  }

  deliveries(...call: Call<"deliveries">) {
    return this.#calls.deliveries(...call);
  }

  expectDeletes(...call: Call<"expectDeletes">) {
    return this.#calls.expectDeletes(...call);
  }

  listFaults(...call: Call<"listFaults">) {
    return this.#calls.listFaults(...call);
  }

  countDelivered(...call: Call<"countDelivered">) {
    return this.#calls.countDelivered(...call);
  }

  erase(...call: Call<"erase">) {
    return this.#calls.erase(...call);
  }

  keptUntil(...call: Call<"keptUntil">) {
    return this.#calls.keptUntil(...call);
  }

  expireKept(...call: Call<"expireKept">) {
    return this.#calls.expireKept(...call);
  }

  destroy() {
    return this.#calls.destroy();
  }
}
