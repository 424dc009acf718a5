import { formatSeconds } from "./dom.js";
import { type Contender, firstWin, type Mode, MODES, type Point } from "./timing.js";
import type { Workload } from "./workloads.js";

const [WIDTH, HEIGHT] = [400, 236];
const [LEFT, RIGHT, TOP, BOTTOM] = [52, 384, 10, 196];
/** Powers of ten, in seconds. */
const [LEAST_POWER, MOST_POWER] = [-6, 1];

const MODE_NAMES = { copied: "In and out", resident: "Staying" };

function add(parent: Element, tag: string, attributes: Record<string, string | number>, text = "") {
  const child = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, String(value));
  child.textContent = text;
  return parent.appendChild(child);
}

function shortCount(count: number): string {
  return new Intl.NumberFormat("en", { notation: "compact" }).format(count);
}

/** Time against size for one workload, on logarithmic axes. */
export class Plot {
  readonly #workload: Workload;
  readonly #curves: Element;
  readonly #verdict = document.createElement("p");

  constructor(parent: HTMLElement, workload: Workload) {
    this.#workload = workload;
    const figure = parent.appendChild(document.createElement("figure"));
    figure.appendChild(document.createElement("figcaption")).textContent = workload.name;
    const svg = add(figure, "svg", {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Time against size for ${workload.name}`,
    });
    this.#drawAxes(svg);
    this.#curves = add(svg, "g", {});
    figure.appendChild(this.#verdict).className = "note";
  }

  show(points: Point[]): void {
    this.#curves.replaceChildren();
    const raced = points.filter(({ seconds }) => seconds.webgpu);
    for (const mode of MODES) {
      this.#drawCurve(points, "cpu", mode);
      this.#drawCurve(raced, "webgpu", mode);
    }
    const verdicts = raced.length > 0 ? MODES.map((mode) => this.#judge(raced, mode)) : [];
    this.#verdict.textContent = verdicts.join("\n");
  }

  #x(size: number): number {
    const { sizes } = this.#workload;
    return LEFT + ((RIGHT - LEFT) * Math.log(size / sizes[0])) / Math.log(sizes.at(-1)! / sizes[0]);
  }

  #y(seconds: number): number {
    const share = (Math.log10(seconds) - LEAST_POWER) / (MOST_POWER - LEAST_POWER);
    return BOTTOM + (TOP - BOTTOM) * Math.min(Math.max(share, 0), 1);
  }

  #drawAxes(svg: Element): void {
    for (let power = LEAST_POWER; power <= MOST_POWER; ++power) {
      const y = this.#y(10 ** power);
      add(svg, "line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y, y2: y });
      add(svg, "text", { x: LEFT - 8, y: y + 4, "text-anchor": "end" }, formatSeconds(10 ** power));
    }
    const { sizes, unit } = this.#workload;
    for (const size of sizes.filter((_, index) => index % 2 === 0)) {
      const label = size < 10000 ? String(size) : shortCount(size);
      add(svg, "text", { x: this.#x(size), y: BOTTOM + 17, "text-anchor": "middle" }, label);
    }
    add(svg, "text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 5, "text-anchor": "middle" }, unit);
  }

  #drawCurve(points: Point[], device: Contender, mode: Mode): void {
    const places = points.flatMap(({ size, seconds }) => {
      const time = seconds[device]?.[mode];
      return time === undefined ? [] : [{ x: this.#x(size), y: this.#y(time), size, time }];
    });
    const group = add(this.#curves, "g", { class: `${device} ${mode}` });
    add(group, "polyline", { points: places.map(({ x, y }) => `${x},${y}`).join(" ") });
    for (const { x, y, size, time } of places) {
      const mark =
        device === "cpu"
          ? add(group, "circle", { class: "mark", cx: x, cy: y, r: 2.5 })
          : add(group, "rect", { class: "mark", x: x - 2.5, y: y - 2.5, width: 5, height: 5 });
      add(mark, "title", {}, `${this.#workload.describe(size)}: ${formatSeconds(time)}`);
    }
    const win = device === "webgpu" ? places[firstWin(points, mode)] : undefined;
    if (win) add(group, "circle", { class: "crossing", cx: win.x, cy: win.y, r: 8 });
  }

  #judge(points: Point[], mode: Mode): string {
    const win = points[firstWin(points, mode)];
    const size = this.#workload.describe((win ?? points.at(-1)).size);
    return `${MODE_NAMES[mode]}: the ${win ? "GPU wins from" : "CPU still wins at"} ${size}.`;
  }
}
