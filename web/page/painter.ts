// The live grid: strokes go in, and each frame's cells come back to be coloured.

import type { Breakeven, Device, Torus } from "../api/breakeven.js";
import { byId, formatSeconds, messageOf } from "./dom.js";

const STEPS_PER_FRAME = 4;
const BRUSH_RADIUS = 9;
const BRUSH_STRENGTH = 0.6;
/** A stroke is a row of dabs, this many cells apart. */
const DAB_SPACING = 4;

const ARROWS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

type Place = [y: number, x: number];

/** Returns a cone for each dab, all in one layer, since each trip to a GPU takes milliseconds. */
function paintOf(dabs: Place[], { height, width }: Torus): Float32Array {
  const paint = new Float32Array(height * width);
  const wrap = (at: number, length: number) => ((Math.floor(at) % length) + length) % length;
  for (const [y, x] of dabs) {
    for (let down = -BRUSH_RADIUS; down <= BRUSH_RADIUS; ++down) {
      for (let right = -BRUSH_RADIUS; right <= BRUSH_RADIUS; ++right) {
        const share = Math.max(1 - Math.hypot(down, right) / BRUSH_RADIUS, 0);
        paint[wrap(y + down, height) * width + wrap(x + right, width)] += BRUSH_STRENGTH * share;
      }
    }
  }
  return paint;
}

export class Painter {
  readonly #be: Breakeven;
  readonly #canvas = byId<HTMLCanvasElement>("torus");
  readonly #context = this.#canvas.getContext("2d")!;
  readonly #image = this.#context.createImageData(this.#canvas.width, this.#canvas.height);
  readonly #choice = byId<HTMLSelectElement>("device");
  #cells: Float32Array = new Float32Array(this.#canvas.width * this.#canvas.height);
  #torus?: Torus;
  #device?: string;
  #brush: Place = [0, 0];
  #dabs: Place[] = [];
  #wantsClearing = false;
  #isPaused = false;
  #isOnScreen = false;
  #stepCount = 0;

  constructor(be: Breakeven) {
    this.#be = be;
    byId<HTMLFieldSetElement>("torus-controls").disabled = false;
    this.#choice.options[1].disabled = !be.adapter;
    this.#choice.value = be.adapter && !be.adapter.isSoftware ? "webgpu" : "cpu";
    this.#choice.onchange = () => (byId("torus-problem").textContent = "");
    byId("pause").onclick = () => this.#setPaused(!this.#isPaused);
    byId("clear").onclick = () => {
      this.#wantsClearing = true;
      this.#dabs = [];
    };
    this.#setPaused(matchMedia("(prefers-reduced-motion: reduce)").matches);
    this.#listenToStrokes();
    this.#drawGreeting();
    new IntersectionObserver((entries) => {
      this.#isOnScreen = entries.at(-1)!.isIntersecting;
    }).observe(this.#canvas);
  }

  /** Draws frames for ever, but none while `isHeldBack()`. */
  async animate(isHeldBack: () => boolean): Promise<void> {
    for (;;) {
      await new Promise(requestAnimationFrame);
      const hasNews = this.#dabs.length > 0 || this.#wantsClearing;
      if (!hasNews && (this.#isPaused || !this.#isOnScreen || isHeldBack())) continue;
      try {
        await this.#drawFrame();
      } catch (error) {
        const canMove = this.#choice.value !== "cpu";
        const outcome = canMove ? "The grid moved to the CPU" : "The grid stopped";
        byId("torus-problem").textContent = `${outcome}: ${messageOf(error)}`;
        if (!canMove) return;
        this.#choice.value = "cpu";
      }
    }
  }

  #setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    byId("pause").textContent = isPaused ? "Resume" : "Pause";
  }

  #listenToStrokes(): void {
    const canvas = this.#canvas;
    const placeOf = ({ offsetX, offsetY }: PointerEvent): Place => [
      (offsetY * canvas.height) / canvas.clientHeight,
      (offsetX * canvas.width) / canvas.clientWidth,
    ];
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      this.#dabs.push((this.#brush = placeOf(event)));
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId) && event.isPrimary) this.#strokeTo(placeOf(event));
    };
    canvas.onkeydown = (event) => {
      if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      const [[y, x], [down, right]] = [this.#brush, ARROWS[event.key]];
      this.#dabs.push((this.#brush = [y + down * DAB_SPACING, x + right * DAB_SPACING]));
    };
  }

  #strokeTo([y, x]: Place): void {
    const [down, right] = [y - this.#brush[0], x - this.#brush[1]];
    const share = DAB_SPACING / Math.hypot(down, right);
    for (let count = Math.floor(1 / share); count > 0; --count) {
      this.#brush = [this.#brush[0] + share * down, this.#brush[1] + share * right];
      this.#dabs.push(this.#brush);
    }
  }

  /** A wave that crosses all four edges. */
  #drawGreeting(): void {
    const { width, height } = this.#canvas;
    this.#brush = [height / 2, 0];
    for (let x = 0; x <= width; ++x) {
      this.#strokeTo([height * (0.5 + 0.7 * Math.sin((2 * Math.PI * x) / width)), x]);
    }
    this.#brush = [height / 2, width / 2];
  }

  async #torusOn(device: Device): Promise<Torus> {
    if (this.#torus && this.#device === device) return this.#torus;
    const { width, height } = this.#canvas;
    const cells = await this.#be.array(this.#cells, { shape: [height, width], device });
    const torus = await this.#be.torus(cells).finally(() => cells.dispose());
    this.#torus?.dispose();
    this.#device = device;
    return (this.#torus = torus);
  }

  async #drawFrame(): Promise<void> {
    const torus = await this.#torusOn(this.#choice.value as Device);
    if (this.#wantsClearing) {
      this.#wantsClearing = false;
      await torus.fill(0);
    }
    if (this.#dabs.length > 0) {
      const shape = [torus.height, torus.width];
      const paint = await this.#be.array(paintOf(this.#dabs.splice(0), torus), { shape });
      await torus.add(paint).finally(() => paint.dispose());
    }
    const [rate, decay] = ["rate", "decay"].map((id) => byId<HTMLInputElement>(id).valueAsNumber);
    await torus.setRule({ rate, decay });
    const start = performance.now();
    const steps = this.#isPaused ? 0 : STEPS_PER_FRAME;
    await torus.step(steps);
    this.#cells = await torus.read();
    this.#report(steps, (performance.now() - start) / 1000);
    this.#colour();
  }

  #report(steps: number, seconds: number): void {
    const isDue = this.#stepCount % (16 * STEPS_PER_FRAME) === 0;
    this.#stepCount += steps;
    if (steps === 0 || !isDue) return;
    const { width, height } = this.#canvas;
    byId("torus-speed").textContent =
      `${width} × ${height} cells on the ${this.#device === "cpu" ? "CPU" : "GPU"}. ` +
      `${steps} steps and reading them take ${formatSeconds(seconds)}.`;
  }

  /** Black, red, yellow, white. The square root keeps faint heat in sight. */
  #colour(): void {
    const pixels = this.#image.data;
    for (let index = 0; index < this.#cells.length; ++index) {
      const level = 3 * 255 * Math.sqrt(this.#cells[index]);
      for (let channel = 0; channel < 3; ++channel) pixels[4 * index + channel] = level - 255 * channel;
      pixels[4 * index + 3] = 255;
    }
    this.#context.putImageData(this.#image, 0, 0);
  }
}
