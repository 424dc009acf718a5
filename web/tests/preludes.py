"""Scripts that run before a page's own, and change what the browser offers."""

NO_WEBGPU = "delete Navigator.prototype.gpu"
NO_ADAPTER = "GPU.prototype.requestAdapter = async () => null"

AS_HARDWARE = """
Object.defineProperty(GPUAdapter.prototype, "info", { get: () => ({ description: "<b>Card</b>" }) })
"""

# Sets `gpuDevice`, and counts what the GPU is asked for in `counts`.
WATCH_GPU = """
globalThis.counts = {};
const request = GPUAdapter.prototype.requestDevice;
GPUAdapter.prototype.requestDevice = async function (options) {
  return (globalThis.gpuDevice = await request.call(this, options));
};
for (const [kind, name] of [
  [GPUComputePassEncoder, "dispatchWorkgroups"],
  [GPUBuffer, "mapAsync"],
  [GPUDevice, "createBuffer"],
]) {
  const original = kind.prototype[name];
  counts[name] = 0;
  kind.prototype[name] = function (...values) {
    ++counts[name];
    return original.apply(this, values);
  };
}
"""

# Spoils the first number of all that comes back from the GPU.
WRONG_GPU = """
const range = GPUBuffer.prototype.getMappedRange;
GPUBuffer.prototype.getMappedRange = function (...values) {
  const numbers = new Float32Array(range.apply(this, values).slice(0));
  numbers[0] += 0.5;
  return numbers.buffer;
};
"""
