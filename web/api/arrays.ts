import { deviceName, lengths, refuse, whole } from "./checks.js";
import { type Handle, Owned, type Runtime } from "./runtime.js";

/** Where work runs. "auto" leaves each step to the planner. */
export type Device = "auto" | "cpu" | "webgpu";

export type Operand = Expression | number;

/** Makes a new C++ array from those of an expression's sources. */
type Recipe = (...sources: Handle[]) => Promise<Handle>;

/**
 * Work on float32 arrays that has not been done yet. It holds no memory of its own.
 *
 * Operands broadcast as in NumPy. A chain of ops runs on its arrays' device, fused where it can be,
 * when `read`, `eval` or `explain` asks for it. Those also report shapes that do not fit.
 */
export class Expression {
  readonly #runtime: Runtime;
  readonly #sources: readonly Expression[];
  readonly #recipe: Recipe;

  /** @internal */
  constructor(runtime: Runtime, sources: readonly Expression[], recipe: Recipe) {
    this.#runtime = runtime;
    this.#sources = sources;
    this.#recipe = recipe;
  }

  abs(): Expression { return this.#unary("abs"); }
  cos(): Expression { return this.#unary("cos"); }
  exp(): Expression { return this.#unary("exp"); }
  log(): Expression { return this.#unary("log"); }
  negative(): Expression { return this.#unary("negative"); }
  sin(): Expression { return this.#unary("sin"); }
  sqrt(): Expression { return this.#unary("sqrt"); }
  tanh(): Expression { return this.#unary("tanh"); }

  add(other: Operand): Expression { return this.#binary("add", other); }
  divide(other: Operand): Expression { return this.#binary("divide", other); }
  maximum(other: Operand): Expression { return this.#binary("maximum", other); }
  minimum(other: Operand): Expression { return this.#binary("minimum", other); }
  multiply(other: Operand): Expression { return this.#binary("multiply", other); }
  pow(other: Operand): Expression { return this.#binary("pow", other); }
  subtract(other: Operand): Expression { return this.#binary("subtract", other); }

  /** These reduce one axis, or else all. */
  max(axis?: number): Expression { return this.#reduce("max", axis); }
  mean(axis?: number): Expression { return this.#reduce("mean", axis); }
  min(axis?: number): Expression { return this.#reduce("min", axis); }
  sum(axis?: number): Expression { return this.#reduce("sum", axis); }

  matmul(other: Expression): Expression {
    if (!(other instanceof Expression)) refuse("matmul", "the operand", "an array", other);
    return this.#binary("matmul", other);
  }

  /** One length may be -1, for whatever is left. */
  reshape(shape: readonly number[]): Expression {
    const wanted = lengths("reshape", shape);
    return this.#derive((x) =>
      this.#runtime.withCopy(wanted, (address) =>
        this.#runtime.call("array_reshape", x, address, wanted.length),
      ),
    );
  }

  /** The same elements on another device, where later ops then run. */
  to(device: Device): Expression {
    const name = deviceName("to", device);
    return this.#derive((x) => this.#runtime.call("array_to_device", x, name));
  }

  /** Computes the elements, and returns them in row-major order. */
  read(): Promise<Float32Array> {
    return this.use((x) => this.#runtime.read(x));
  }

  /** Computes the elements, and keeps them on the device that did so. */
  eval(): Promise<NDArray> {
    return this.use(async (x) =>
      NDArray.adopt(this.#runtime, await this.#runtime.call("array_eval", x)),
    );
  }

  /** Does as `read`, but returns a table of the steps: the device, time and reason of each. */
  explain(): Promise<string> {
    const runtime = this.#runtime;
    return runtime.enqueue(async () => {
      const report = await runtime.call("report_new");
      try {
        await this.#build((x) => runtime.read(x));
        return await runtime.callForText("report_text", report);
      } finally {
        await runtime.call("report_delete", report);
      }
    });
  }

  /** @internal Runs `job` in its turn, with this expression as a C++ array. */
  use<T>(job: (array: Handle) => Promise<T>): Promise<T> {
    return this.#runtime.enqueue(() => this.#build(job));
  }

  // Chains may be far longer than the stack is deep, and each link goes as soon as it can.
  async #build<T>(job: (array: Handle) => Promise<T>): Promise<T> {
    const useCounts = new Map<Expression, number>([[this, 1]]);
    for (const user of useCounts.keys()) {
      for (const source of user.#sources) useCounts.set(source, (useCounts.get(source) ?? 0) + 1);
    }
    const built = new Map<Expression, Handle>();
    try {
      for (const stack: Expression[] = [this]; stack.length > 0; ) {
        const next = stack.at(-1)!;
        const missing = next.#sources.find((source) => !built.has(source));
        if (missing) {
          stack.push(missing);
          continue;
        }
        stack.pop();
        built.set(next, await next.#recipe(...next.#sources.map((source) => built.get(source)!)));
        for (const source of next.#sources) {
          useCounts.set(source, useCounts.get(source)! - 1);
          if (useCounts.get(source) !== 0) continue;
          await this.#runtime.call("array_delete", built.get(source)!);
          built.delete(source);
        }
      }
      return await job(built.get(this)!);
    } finally {
      for (const array of built.values()) await this.#runtime.call("array_delete", array);
    }
  }

  #derive(recipe: Recipe, ...others: Expression[]): Expression {
    return new Expression(this.#runtime, [this, ...others], recipe);
  }

  #unary(op: string): Expression {
    return this.#binary(op, 0);
  }

  #binary(op: string, other: Operand): Expression {
    if (typeof other === "number") {
      return this.#derive((x) => this.#runtime.call("array_apply", op, x, 0, other));
    }
    if (!(other instanceof Expression)) refuse(op, "the operand", "an array or a number", other);
    return this.#derive((x, y) => this.#runtime.call("array_apply", op, x, y, 0), other);
  }

  #reduce(op: string, axis: number | undefined): Expression {
    const chosen = axis === undefined ? NaN : whole(op, "axis", axis);
    return this.#derive((x) => this.#runtime.call("array_reduce", op, x, chosen));
  }
}

/** Elements that a device holds. They never change. */
export class NDArray extends Expression {
  readonly shape: readonly number[];
  readonly #owned: Owned;

  private constructor(owned: Owned, shape: readonly number[]) {
    super(owned.runtime, [], () => owned.runtime.call("array_share", owned.handle));
    this.shape = Object.freeze(shape);
    this.#owned = owned;
    owned.belongTo(this);
  }

  /** @internal */
  static async adopt(runtime: Runtime, array: Handle): Promise<NDArray> {
    return new NDArray(new Owned(runtime, "array", array), await runtime.shapeOf(array));
  }

  /** Resolves to the devices that hold the elements now, such as `["cpu", "webgpu:0"]`. */
  residentOn(): Promise<string[]> {
    return this.use(async (x) => {
      const names = await this.#owned.runtime.callForText("array_holders", x);
      return names.split(" ").filter(Boolean);
    });
  }

  /** Frees the memory once the work already asked for is done, and not at some later collection. */
  dispose(): void {
    this.#owned.dispose();
  }
}
