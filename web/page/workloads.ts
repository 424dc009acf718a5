// The work that the page times, each kind with a check in plain JavaScript.

import type { Expression } from "../api/breakeven.js";

export interface Workload {
  name: string;
  /** What a size counts. */
  unit: string;
  sizes: number[];
  describe(size: number): string;
  shapes(size: number): number[][];
  apply(inputs: Expression[]): Expression;
  /** Says whether `result` is right, to float32's precision or to WGSL's. */
  isRight(inputs: Float32Array[], result: Float32Array): boolean;
}

/** Numbers in [-1, 2). They repeat, as they depend on `seed` alone. */
export function makeInput(count: number, seed: number): Float32Array {
  const elements = new Float32Array(count);
  for (let index = 0, state = seed; index < count; ++index) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    elements[index] = (3 * state) / 2 ** 32 - 1;
  }
  return elements;
}

function powers(first: number, factor: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first * factor ** index);
}

const VECTORS = {
  unit: "elements",
  sizes: powers(256, 4, 9),
  describe: (size: number) => `${size.toLocaleString("en")} elements`,
  shapes: (size: number) => [[size]],
};

function elementwise(name: "sin" | "exp", tolerance: number): Workload {
  const expected = Math[name];
  return {
    ...VECTORS,
    name,
    apply: ([x]) => x[name](),
    isRight: ([x], y) =>
      y.length === x.length && y.every((value, at) => Math.abs(value - expected(x[at])) <= tolerance),
  };
}

/** Returns the matrix times the vector. */
function times(matrix: Float32Array, vector: Float32Array | Float64Array): Float64Array {
  return Float64Array.from(vector, (_, row) => {
    let total = 0;
    for (let at = 0; at < vector.length; ++at) total += matrix[row * vector.length + at] * vector[at];
    return total;
  });
}

const matmul: Workload = {
  name: "matmul",
  unit: "rows and columns",
  sizes: powers(16, 2, 9),
  describe: (size) => `${size} × ${size}`,
  shapes: (size) => [[size, size], [size, size]],
  apply: ([a, b]) => a.matmul(b),
  // Freivalds' check, A(Bv) = Cv, covers every element at the cost of reading it.
  isRight([a, b], c) {
    const size = Math.sqrt(a.length);
    const probe = makeInput(size, 3).map((value) => (value < 0.5 ? -1 : 1));
    const expected = times(a, times(b, probe));
    const isClose = (value: number, row: number) =>
      Math.abs(value - expected[row]) <= 1e-5 * size ** 1.5;
    return c.length === a.length && times(c, probe).every(isClose);
  },
};

const sum: Workload = {
  ...VECTORS,
  name: "sum",
  apply: ([x]) => x.sum(),
  isRight: ([x], [total]) => Math.abs(total - x.reduce((a, b) => a + b, 0)) <= 2e-6 * x.length,
};

// WGSL promises sin only to 2^-11.
export const WORKLOADS = [matmul, elementwise("sin", 2 ** -11), elementwise("exp", 1e-5), sum];
