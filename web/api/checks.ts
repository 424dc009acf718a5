// JavaScript would turn a wrong argument into some number on its way to the module.

import { BreakevenError } from "./runtime.js";

export function refuse(op: string, name: string, wanted: string, value: unknown): never {
  const kind = value === null || value === undefined ? value : Object(value).constructor?.name;
  const shown = typeof value === "number" ? value : kind;
  throw new BreakevenError("TypeError", `${op}: ${name} must be ${wanted}, not ${shown}.`);
}

export function real(op: string, name: string, value: number): number {
  return typeof value === "number" ? value : refuse(op, name, "a number", value);
}

export function whole(op: string, name: string, value: number): number {
  return Number.isSafeInteger(value) ? value : refuse(op, name, "a whole number", value);
}

export function lengths(op: string, shape: readonly number[]): Float64Array {
  if (!Array.isArray(shape)) refuse(op, "shape", "a list of lengths", shape);
  return Float64Array.from(shape, (length) => whole(op, "each length", length));
}

export function settings<T extends object>(op: string, name: string, value: T, keys: string[]): T {
  const wanted = `an object such as { ${keys.join(", ")} }`;
  if (typeof value !== "object" || !value || Array.isArray(value)) refuse(op, name, wanted, value);
  const stray = Object.keys(value).find((key) => !keys.includes(key));
  if (stray === undefined) return value;
  const message = `${op}: ${name} may have ${keys.join(" and ")}, but not ${JSON.stringify(stray)}.`;
  throw new BreakevenError("TypeError", message);
}

export function deviceName(op: string, device: string): string {
  if (["auto", "cpu", "webgpu"].includes(device)) return device;
  const message = `${op}: device must be "auto", "cpu" or "webgpu", not ${JSON.stringify(device)}.`;
  throw new BreakevenError("ValueError", message);
}
