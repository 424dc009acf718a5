// Calls into the WebAssembly module, one job at a time.

import type { Core } from "./core.js";

/** The address of a C++ object. */
export type Handle = number;

/** What the library refused, or what failed. `name` is its kind, such as "ShapeError". */
export class BreakevenError extends Error {
  constructor(name: string, message: string) {
    super(message);
    this.name = name;
  }
}

/** @internal */
export class Runtime {
  readonly #core: Core;
  #lastJob: Promise<unknown> = Promise.resolve();

  constructor(core: Core) {
    this.#core = core;
  }

  /** Runs `job` after all earlier ones. The module must not be entered while it waits for the GPU. */
  enqueue<T>(job: () => Promise<T>): Promise<T> {
    const result = this.#lastJob.then(job);
    this.#lastJob = result.catch(() => {});
    return result;
  }

  // The rest is for use within a job.

  async call(name: string, ...values: (number | string)[]): Promise<number> {
    const types = values.map((value) => typeof value);
    const result = await this.#core.ccall(name, "number", types, values, { async: true });
    const error = this.#core.ccall("take_error", "number", [], []) as number;
    if (error === 0) return result;
    const [kind, ...lines] = this.#core.UTF8ToString(error).split("\n");
    throw new BreakevenError(kind, lines.join("\n"));
  }

  async callForText(name: string, ...values: (number | string)[]): Promise<string> {
    return this.#core.UTF8ToString(await this.call(name, ...values));
  }

  async withMemory<T>(sizeBytes: number, use: (address: number) => Promise<T>): Promise<T> {
    const address = sizeBytes < 2 ** 31 ? this.#core._malloc(Math.max(sizeBytes, 1)) : 0;
    if (address === 0) {
      const message = `cannot allocate ${sizeBytes} bytes; all arrays on the CPU share 2 GiB.`;
      throw new BreakevenError("MemoryError", message);
    }
    try {
      return await use(address);
    } finally {
      this.#core._free(address);
    }
  }

  withCopy<T>(data: Float32Array | Float64Array, use: (address: number) => Promise<T>): Promise<T> {
    return this.withMemory(data.byteLength, (address) => {
      this.#core.HEAPU8.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), address);
      return use(address);
    });
  }

  async shapeOf(array: Handle): Promise<number[]> {
    const shape = [];
    const axisCount = await this.call("array_axis_count", array);
    for (let axis = 0; axis < axisCount; ++axis) {
      shape.push(await this.call("array_length", array, axis));
    }
    return shape;
  }

  async read(array: Handle): Promise<Float32Array> {
    const count = sizeOf(await this.shapeOf(array));
    return this.withMemory(4 * count, async (address) => {
      await this.call("array_read", array, address);
      return new Float32Array(this.#core.HEAPU8.buffer, address, count).slice();
    });
  }
}

/** @internal */
export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

const forgotten = new FinalizationRegistry<Owned>((owned) => owned.dispose());

/** @internal A C++ object, which is deleted on request or else some time after its owner. */
export class Owned {
  #handle: Handle;

  constructor(
    readonly runtime: Runtime,
    readonly kind: "array" | "torus",
    handle: Handle,
  ) {
    this.#handle = handle;
  }

  belongTo(owner: object): void {
    forgotten.register(owner, this);
  }

  get handle(): Handle {
    if (this.#handle !== 0) return this.#handle;
    throw new BreakevenError("ValueError", `this ${this.kind} has been disposed of.`);
  }

  dispose(): void {
    void this.runtime.enqueue(async () => {
      const handle = this.#handle;
      this.#handle = 0;
      if (handle !== 0) await this.runtime.call(`${this.kind}_delete`, handle);
    });
  }
}
