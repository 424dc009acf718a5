import { Expression } from "./arrays.js";
import { real, refuse, settings, whole } from "./checks.js";
import { type Handle, Owned, type Runtime } from "./runtime.js";

/** One step: u' = (1 - rate - decay) * u + rate * (the mean of u's four neighbours), in [0, 1]. */
export interface Rule {
  /** 0.25 by default. */
  rate?: number;
  /** 0.05 by default. */
  decay?: number;
}

/** @internal */
export function ruleNumbers(op: string, rule: Rule): [number, number] {
  const { rate = 0.25, decay = 0.05 } = settings(op, "rule", rule, ["rate", "decay"]);
  return [real(op, "rate", rate), real(op, "decay", decay)];
}

/** A live grid whose edges wrap, and which stays on its device. Calls take effect in order. */
export class Torus {
  readonly height: number;
  readonly width: number;
  readonly #owned: Owned;

  /** @internal */
  constructor(runtime: Runtime, torus: Handle, shape: readonly number[]) {
    [this.height, this.width] = shape;
    this.#owned = new Owned(runtime, "torus", torus);
    this.#owned.belongTo(this);
  }

  async setRule(rule: Rule): Promise<void> {
    await this.#call("torus_set_rule", ...ruleNumbers("setRule", rule));
  }

  async step(steps = 1): Promise<void> {
    await this.#call("torus_step", whole("step", "steps", steps));
  }

  /** Adds strength * (1 - distance / radius) to each cell within `radius` of (y, x), up to 1. */
  async activate(y: number, x: number, radius = 0, strength = 1): Promise<void> {
    await this.#call(
      "torus_activate",
      whole("activate", "y", y),
      whole("activate", "x", x),
      real("activate", "radius", radius),
      real("activate", "strength", strength),
    );
  }

  /** Adds an array, which broadcasts, up to 1. On a GPU that is quicker than many `activate`s. */
  async add(amounts: Expression): Promise<void> {
    if (!(amounts instanceof Expression)) refuse("add", "amounts", "an array", amounts);
    await amounts.use((array) => this.#owned.runtime.call("torus_add", this.#owned.handle, array));
  }

  async fill(value: number): Promise<void> {
    await this.#call("torus_fill", real("fill", "value", value));
  }

  /** Resolves to the cells, row by row. */
  read(): Promise<Float32Array> {
    const { runtime } = this.#owned;
    return runtime.enqueue(async () => {
      const cells = await runtime.call("torus_array", this.#owned.handle);
      try {
        return await runtime.read(cells);
      } finally {
        await runtime.call("array_delete", cells);
      }
    });
  }

  /** Frees the memory once the work already asked for is done. */
  dispose(): void {
    this.#owned.dispose();
  }

  #call(name: string, ...values: number[]): Promise<number> {
    const { runtime } = this.#owned;
    return runtime.enqueue(() => runtime.call(name, this.#owned.handle, ...values));
  }
}
