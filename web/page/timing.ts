import type { Breakeven, NDArray } from "../api/breakeven.js";
import { nextTask } from "../api/driver.js";
import { makeInput, type Workload } from "./workloads.js";

export type Contender = "cpu" | "webgpu";

/** Whether a call's data comes from and goes back to JavaScript, or stays on the device. */
export const MODES = ["copied", "resident"] as const;
export type Mode = (typeof MODES)[number];

/** The seconds that one call takes at one size. */
export interface Point {
  size: number;
  seconds: Partial<Record<Contender, Record<Mode, number>>>;
}

/** Browsers blur their clocks by up to a millisecond, so short calls are timed in batches. */
const BATCH_MILLISECONDS = 8;
const BATCH_COUNT = 5;
/** Slow calls get fewer batches. */
const BUDGET_MILLISECONDS = 300;

async function medianSeconds(call: () => Promise<unknown>): Promise<number> {
  const samples = [];
  const deadline = performance.now() + BUDGET_MILLISECONDS;
  do {
    await nextTask();
    const start = performance.now();
    let count = 0;
    do {
      await call();
      ++count;
    } while (performance.now() - start < BATCH_MILLISECONDS);
    samples.push((performance.now() - start) / count / 1000);
  } while (samples.length < BATCH_COUNT && performance.now() < deadline);
  return samples.sort((a, b) => a - b)[(samples.length - 1) >> 1];
}

/** Checks and times one size on each device. Throws if an answer is wrong. */
export async function measure(
  be: Breakeven,
  workload: Workload,
  size: number,
  devices: Contender[],
): Promise<Point> {
  const shapes = workload.shapes(size);
  const inputs = shapes.map((shape, index) => makeInput(shape.reduce((a, b) => a * b), index + 1));
  const point: Point = { size, seconds: {} };
  for (const device of devices) {
    const withArrays = async <T>(use: (arrays: NDArray[]) => Promise<T>) => {
      const arrays = [];
      try {
        for (const [index, shape] of shapes.entries()) {
          arrays.push(await be.array(inputs[index], { shape, device }));
        }
        return await use(arrays);
      } finally {
        for (const array of arrays) array.dispose();
      }
    };
    const inAndOut = () => withArrays((arrays) => workload.apply(arrays).read());
    // This first call also compiles the shader, and fills the pools.
    if (!workload.isRight(inputs, await inAndOut())) {
      throw new Error(`the ${device === "cpu" ? "CPU" : "GPU"} gave a wrong answer.`);
    }
    point.seconds[device] = {
      copied: await medianSeconds(inAndOut),
      resident: await withArrays((arrays) =>
        medianSeconds(async () => (await workload.apply(arrays).eval()).dispose()),
      ),
    };
  }
  return point;
}

/** Returns the index of the point from which the GPU wins at every size, or -1. */
export function firstWin(points: Point[], mode: Mode): number {
  const last = points.findLastIndex(
    ({ seconds: { cpu, webgpu } }) => !(cpu && webgpu && webgpu[mode] < cpu[mode]),
  );
  return last + 1 < points.length ? last + 1 : -1;
}
