// Times every workload at growing sizes, and shows each result as it comes.

import { type Breakeven, BreakevenError } from "../api/breakeven.js";
import { byId, formatSeconds, messageOf } from "./dom.js";
import { Plot } from "./plot.js";
import { type Contender, measure, MODES, type Point } from "./timing.js";
import { type Workload, WORKLOADS } from "./workloads.js";

/** A workload stops growing once a call takes this long, as the CPU's calls hold up the page. */
const LONGEST_SECONDS = 0.3;

export class Race {
  isRunning = false;

  readonly #be: Breakeven;
  readonly #plots = WORKLOADS.map((workload) => new Plot(byId("plots"), workload));
  readonly #button = byId<HTMLButtonElement>("run");
  #isStopping = false;

  constructor(be: Breakeven) {
    this.#be = be;
    this.#button.disabled = false;
    this.#button.onclick = () => (this.isRunning ? (this.#isStopping = true) : this.#run());
  }

  async #run(): Promise<void> {
    this.isRunning = true;
    this.#isStopping = false;
    this.#button.textContent = "Stop";
    const progress = byId("progress");
    progress.className = "";
    byId("race-problem").textContent = "";
    let devices: Contender[] = this.#be.adapter ? ["cpu", "webgpu"] : ["cpu"];
    const results = WORKLOADS.map((): Point[] => []);
    this.#show(results);
    let work = "";
    try {
      // The browser optimises code once it is hot. Until then the CPU would lose unfairly.
      work = "the warm-up";
      progress.textContent = "Warming up";
      for (const workload of WORKLOADS) {
        for (const size of workload.sizes.slice(0, 3)) await measure(this.#be, workload, size, ["cpu"]);
      }
      for (const [workload, size, points] of this.#rounds(results)) {
        work = `${workload.name} of ${workload.describe(size)}`;
        progress.textContent = `Timing ${work}`;
        const point = await measure(this.#be, workload, size, devices).catch((error) => {
          if (!(error instanceof BreakevenError && error.name === "DeviceError")) throw error;
          byId("race-problem").textContent = `The CPU went on alone from ${work}: ${error.message}`;
          return measure(this.#be, workload, size, (devices = ["cpu"]));
        });
        points.push(point);
        this.#show(results);
      }
      const count = results.flat().flatMap(({ seconds }) => Object.keys(seconds)).length;
      const answers = count > 1 ? ` All ${count} answers were right.` : "";
      progress.textContent = `${this.#isStopping ? "Stopped" : "Done"}.${answers}`;
    } catch (error) {
      progress.className = "problem";
      progress.textContent = `Failed at ${work}: ${messageOf(error)}`;
    }
    this.#button.textContent = "Run again";
    this.isRunning = false;
  }

  /** Takes the workloads in turns, so that the plots grow together. */
  *#rounds(results: Point[][]): Generator<[Workload, number, Point[]]> {
    for (let round = 0; results.some((points) => points.length === round); ++round) {
      for (const [index, workload] of WORKLOADS.entries()) {
        const points = results[index];
        const latest = Object.values(points.at(-1)?.seconds ?? {});
        if (this.#isStopping) return;
        if (latest.some(({ copied }) => copied > LONGEST_SECONDS)) continue;
        if (round < workload.sizes.length) yield [workload, workload.sizes[round], points];
      }
    }
  }

  #show(results: Point[][]): void {
    const table = byId<HTMLTableSectionElement>("numbers");
    table.replaceChildren();
    for (const [index, workload] of WORKLOADS.entries()) {
      this.#plots[index].show(results[index]);
      for (const { size, seconds } of results[index]) {
        const times = [seconds.cpu, seconds.webgpu].flatMap((modes) =>
          MODES.map((mode) => (modes ? formatSeconds(modes[mode]) : "–")),
        );
        const row = table.insertRow();
        for (const text of [workload.name, workload.describe(size), ...times]) {
          row.insertCell().textContent = text;
        }
      }
    }
  }
}
