/** Components only keep totals. They become Prometheus metrics when someone asks. */
export interface Metric {
  /** A name that ends in `_total` is a counter. */
  name: string;
  help: string;
  samples: [labels: Record<string, string>, value: number][];
}

export const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

export function metric(name: string, help: string, value: number | Metric["samples"]): Metric {
  return { name, help, samples: typeof value === "number" ? [[{}, value]] : value };
}

export async function renderMetrics(metrics: Metric[]): Promise<string> {
  // The bundler gives a CommonJS module that is loaded late only a default export.
  const { Counter, Gauge, Registry } = (await import("prom-client")).default;
  const registry = new Registry();
  for (const { name, help, samples } of [...metrics, ...processMetrics()]) {
    if (samples.length === 0) continue;
    const settings = { name, help, labelNames: Object.keys(samples[0]![0]), registers: [registry] };
    const collected = name.endsWith("_total") ? new Counter(settings) : new Gauge(settings);
    for (const [labels, value] of samples) collected.inc(labels, value);
  }
  return registry.metrics();
}

// prom-client's own set samples the event loop all the time, which is more than an idle collector does.
function processMetrics(): Metric[] {
  const { user, system } = process.cpuUsage();
  return [
    metric("process_cpu_seconds_total", "User and system CPU time.", (user + system) / 1e6),
    metric("process_resident_memory_bytes", "Resident memory.", process.memoryUsage.rss()),
    metric("process_start_time_seconds", "When the process started.", performance.timeOrigin / 1000),
  ];
}
