// CPU profiles of the Worker, taken through workerd's inspector.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { basename, join } from "node:path";

export interface Profile {
  nodes: { id: number; callFrame: { functionName: string; url: string; lineNumber: number } }[];
  samples: number[];
  timeDeltas: number[];
}

/** The milliseconds spent in each function itself, longest first. */
export function selfTimes({ nodes, samples, timeDeltas }: Profile): [name: string, ms: number][] {
  const names = new Map(
    nodes.map(({ id, callFrame: at }) => [
      id,
      at.lineNumber < 0 ? at.functionName : `${at.functionName} ${basename(at.url)}:${at.lineNumber + 1}`,
    ]),
  );
  const times = new Map<string, number>();
  for (const [index, id] of samples.entries()) {
    const name = names.get(id) ?? "";
    times.set(name, (times.get(name) ?? 0) + (timeDeltas[index] ?? 0) / 1000);
  }
  return [...times].filter(([name]) => name !== "(idle)").sort((a, b) => b[1] - a[1]);
}

/** Makes each later local mode open its inspector, and gives a function that profiles the Worker during `work`. */
export async function profiler(directory: string) {
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const { port } = free.address() as AddressInfo;
  free.close();
  process.env.COUNTERSIGN_INSPECTOR_PORT = String(port);
  mkdirSync(directory, { recursive: true });

  return async <T>(name: string, work: () => Promise<T>): Promise<T> => {
    const [target] = (await (await fetch(`http://127.0.0.1:${port}/json`)).json()) as [
      { webSocketDebuggerUrl: string },
    ];
    // @ts-expect-error: Node takes headers here, and the types in use are those of Workers.
    const socket = new WebSocket(target.webSocketDebuggerUrl, { headers: { origin: "http://localhost" } });
    await once(socket, "open");
    let calls = 0;
    const call = (method: string) =>
      new Promise<{ profile: Profile }>((resolve) => {
        const id = ++calls;
        socket.addEventListener("message", ({ data }) => {
          const reply = JSON.parse(data);
          if (reply.id === id) resolve(reply.result);
        });
        socket.send(JSON.stringify({ id, method }));
      });
    await call("Profiler.enable");
    await call("Profiler.start");
    const result = await work();
    const { profile } = await call("Profiler.stop");
    socket.close();
    const file = join(directory, `${name.replace(/\W+/g, "-")}.cpuprofile`);
    writeFileSync(file, JSON.stringify(profile));
    const top = selfTimes(profile)
      .slice(0, 12)
      .map(([each, ms]) => `${ms.toFixed(0).padStart(8)} ms  ${each}`);
    console.log([`  ${file}`, ...top].join("\n"));
    return result;
  };
}
