// breakeven in the browser: float32 arrays and live grids, on the CPU or through WebGPU.

import { type Device, Expression, NDArray } from "./arrays.js";
import { deviceName, lengths, refuse, settings } from "./checks.js";
import makeCore, { type Core } from "./core.js";
import { openDriver } from "./driver.js";
import { BreakevenError, Runtime, sizeOf } from "./runtime.js";
import { type Rule, ruleNumbers, Torus } from "./torus.js";

export type { Device, Expression, NDArray, Operand } from "./arrays.js";
export type { Rule, Torus } from "./torus.js";
export { BreakevenError };

export interface Adapter {
  readonly description: string;
  /** If so, the CPU does its work, and "auto" never chooses it. */
  readonly isSoftware: boolean;
}

export interface ArrayOptions {
  /** One axis by default. */
  shape?: readonly number[];
  /** "auto" by default. */
  device?: Device;
}

export interface Breakeven {
  /** Null where there is no WebGPU. Work then runs on the CPU. */
  readonly adapter: Adapter | null;
  /** Why there is no adapter; empty if there is one. */
  readonly problem: string;
  /** Copies `elements`, which must stay as they are until the promise is settled. */
  array(elements: Float32Array, options?: ArrayOptions): Promise<NDArray>;
  /** Makes a live grid from a copy of `cells`, which have two axes, on their device. */
  torus(cells: Expression, rule?: Rule): Promise<Torus>;
}

async function makeArray(runtime: Runtime, elements: Float32Array, options: ArrayOptions) {
  if (!(elements instanceof Float32Array)) refuse("array", "elements", "a Float32Array", elements);
  settings("array", "options", options, ["shape", "device"]);
  const device = deviceName("array", options.device ?? "auto");
  const shape = lengths("array", options.shape ?? [elements.length]);
  return runtime.enqueue(async () => {
    if (sizeOf([...shape]) !== elements.length) {
      const message = `array: ${elements.length} elements do not have shape [${shape.join(", ")}].`;
      throw new BreakevenError("ShapeError", message);
    }
    const array = await runtime.withCopy(elements, (data) =>
      runtime.withCopy(shape, (axes) => runtime.call("array_new", data, axes, shape.length, device)),
    );
    return NDArray.adopt(runtime, array);
  });
}

async function makeTorus(runtime: Runtime, cells: Expression, rule: Rule) {
  if (!(cells instanceof Expression)) refuse("torus", "cells", "an array", cells);
  const numbers = ruleNumbers("torus", rule);
  return cells.use(async (array) => {
    const torus = await runtime.call("torus_new", array, ...numbers);
    return new Torus(runtime, torus, await runtime.shapeOf(array));
  });
}

async function start(): Promise<Breakeven> {
  const driver = await openDriver(() => core.HEAPU8);
  const core: Core = await makeCore({ driver });
  const runtime = new Runtime(core);
  const { problem, description = "" } = driver;
  return {
    adapter: problem ? null : { description, isSoftware: driver.isSoftware!() },
    problem,
    array: (elements, options = {}) => makeArray(runtime, elements, options),
    torus: (cells, rule = {}) => makeTorus(runtime, cells, rule),
  };
}

let started: Promise<Breakeven> | undefined;

/** Loads the module and opens the GPU, if there is one. Every call gives the same object. */
export function load(): Promise<Breakeven> {
  return (started ??= start().catch((error) => {
    started = undefined;
    throw error;
  }));
}
