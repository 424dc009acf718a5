// The browser's WebGPU in the terms of src/devices/webgpu/driver.hpp. Buffers and pipelines go by
// numbers, and host memory by its address in the module.

const LIMITS = [
  "maxBufferSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupSizeY",
  "maxComputeWorkgroupStorageSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
];

const NUDGE_MILLISECONDS = 4;

// The values of `Usage`.
const UPLOAD = 2;
const DOWNLOAD = 3;

function flagsOf(usage) {
  const { STORAGE, UNIFORM, MAP_READ, COPY_SRC, COPY_DST } = GPUBufferUsage;
  return COPY_DST | [STORAGE | COPY_SRC, UNIFORM, COPY_SRC, MAP_READ][usage];
}

/**
 * Lets the browser handle events. A timer would take 4 ms at least.
 * @returns {Promise<void>}
 */
export function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

class Driver {
  problem = "";
  fault = "";
  loss = "";

  #device;
  #heap;
  #isSoftware;
  #objects = new Map();
  #lastId = 0;
  #encoder = null;
  #pass = null;
  #released = [];
  #submissionCount = 0;
  #endedCount = 0;
  /** Submissions and mappings under way, each with the number of the submission it follows. */
  #pending = new Map();

  constructor(info, isSoftware, device, heap) {
    const words = info.description || [info.vendor, info.architecture, info.device].join(" ");
    this.description = words.trim() || "an adapter whose name the browser withholds";
    this.#isSoftware = isSoftware;
    this.#device = device;
    this.#heap = heap;
    device.lost.then(({ message }) => this.#lose(message));
    this.#watch();
  }

  isSoftware() {
    return this.#isSoftware;
  }

  bufferBytes() {
    return this.#device.limits.maxBufferSize;
  }

  bindingBytes() {
    return Math.min(this.#device.limits.maxStorageBufferBindingSize, 2 ** 32 - 1);
  }

  bindingCount() {
    return Math.min(this.#device.limits.maxStorageBuffersPerShaderStage, 64);
  }

  workgroupBytes() {
    return this.#device.limits.maxComputeWorkgroupStorageSize;
  }

  workgroupSize() {
    return this.#device.limits.maxComputeInvocationsPerWorkgroup;
  }

  async destroy() {
    this.#device.destroy();
    await this.#device.lost;
  }

  /** Returns 0 if the memory is full. */
  async makeBuffer(usage, size, mirror) {
    this.#watch();
    const buffer = this.#device.createBuffer({ size, usage: flagsOf(usage) });
    const [invalid, full] = await this.#stopWatching();
    this.#check();
    if (full) return 0;
    if (invalid) throw new Error(`an allocation failed: ${invalid.message}`);
    return this.#keep({ buffer, usage, mirror, filledBytes: 0, isMapped: usage === UPLOAD });
  }

  release(id) {
    const { buffer } = this.#objects.get(id);
    this.#objects.delete(id);
    if (this.#encoder) this.#released.push(buffer);
    else buffer.destroy();
  }

  async compile(address, length, readCount, writeCount) {
    const device = this.#device;
    const code = new TextDecoder().decode(this.#heap().slice(address, address + length));
    const types = [
      "uniform",
      ...Array(readCount).fill("read-only-storage"),
      ...Array(writeCount).fill("storage"),
    ];
    this.#watch();
    const module = device.createShaderModule({ code });
    const layout = device.createBindGroupLayout({
      entries: types.map((type, binding) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type },
      })),
    });
    const pipelineLayout = device.createPipelineLayout({ bindGroupLayouts: [layout] });
    const [invalid] = await this.#stopWatching();
    this.#check();
    if (invalid) throw new Error(`compiling a shader failed: ${invalid.message}`);
    const pipeline = await device.createComputePipelineAsync({
      layout: pipelineLayout,
      compute: { module, entryPoint: "main" },
    });
    return this.#keep({ pipeline, layout });
  }

  /** `slices` has a buffer, an offset and a size for each binding. */
  dispatch(id, x, y, z, ...slices) {
    const { pipeline, layout } = this.#objects.get(id);
    const entries = Array.from({ length: slices.length / 3 }, (_, binding) => {
      const [buffer, offset, size] = slices.slice(3 * binding);
      return { binding, resource: { buffer: this.#objects.get(buffer).buffer, offset, size } };
    });
    this.#pass ??= this.#batch().beginComputePass();
    this.#pass.setPipeline(pipeline);
    this.#pass.setBindGroup(0, this.#device.createBindGroup({ layout, entries }));
    this.#pass.dispatchWorkgroups(x, y, z);
  }

  // Stages are large, so only the part that a copy uses travels to or from the mirror.
  copy(targetId, targetOffset, sourceId, sourceOffset, size) {
    const target = this.#objects.get(targetId);
    const source = this.#objects.get(sourceId);
    if (source.usage === UPLOAD) {
      this.write(sourceId, sourceOffset, source.mirror + sourceOffset, size);
    }
    target.filledBytes = Math.max(target.filledBytes, targetOffset + size);
    this.#batch().copyBufferToBuffer(source.buffer, sourceOffset, target.buffer, targetOffset, size);
  }

  zero(id, offset, size) {
    this.#batch().clearBuffer(this.#objects.get(id).buffer, offset, size);
  }

  write(id, offset, address, size) {
    const bytes = this.#heap().subarray(address, address + size);
    this.#device.queue.writeBuffer(this.#objects.get(id).buffer, offset, bytes);
  }

  submit() {
    this.#check();
    const queue = this.#device.queue;
    queue.submit([this.#batch().finish()]);
    this.#encoder = null;
    for (const buffer of this.#released.splice(0)) buffer.destroy();
    const submission = ++this.#submissionCount;
    const errors = this.#stopWatching();
    this.#watch();
    this.#track(async () => {
      const [[invalid, full]] = await Promise.all([errors, queue.onSubmittedWorkDone()]);
      // The results of earlier tasks were in that batch, so nothing can be trusted any more.
      if (invalid ?? full) throw invalid ?? full;
      this.#endedCount = Math.max(this.#endedCount, submission);
    });
  }

  // Nothing can be heard of the GPU until the browser has had a turn.
  poll() {
    const count = () => (this.#check(), this.#endedCount);
    return this.#pending.size === 0 ? count() : nextTask().then(count);
  }

  wait(submission) {
    const awaited = [...this.#pending].filter(([, after]) => after <= submission);
    if (awaited.length === 0) return this.#check();
    // Firefox looks for ended work only every 100 ms, and on each submission.
    const nudges = setInterval(() => this.#device.queue.submit([]), NUDGE_MILLISECONDS);
    return Promise.all(awaited.map(([promise]) => promise)).then(() => {
      clearInterval(nudges);
      this.#check();
    });
  }

  map(id) {
    const stage = this.#objects.get(id);
    if (stage.usage !== DOWNLOAD) return;
    const { buffer, mirror, filledBytes } = stage;
    Object.assign(stage, { filledBytes: 0, isMapped: false });
    this.#track(async () => {
      await buffer.mapAsync(GPUMapMode.READ, 0, filledBytes);
      this.#heap().set(new Uint8Array(buffer.getMappedRange(0, filledBytes)), mirror);
      buffer.unmap();
      stage.isMapped = true;
    });
  }

  isMapped(id) {
    this.#check();
    return this.#objects.get(id).isMapped;
  }

  #keep(object) {
    this.#objects.set(++this.#lastId, object);
    return this.#lastId;
  }

  /** Returns the encoder, outside any pass. */
  #batch() {
    this.#pass?.end();
    this.#pass = null;
    return (this.#encoder ??= this.#device.createCommandEncoder());
  }

  #track(work) {
    const promise = work()
      .catch(({ message }) => this.#lose(message))
      .finally(() => this.#pending.delete(promise));
    this.#pending.set(promise, this.#submissionCount);
  }

  #watch() {
    this.#device.pushErrorScope("out-of-memory");
    this.#device.pushErrorScope("validation");
  }

  /** Resolves to the first fault of validation and the first lack of memory since `#watch`. */
  #stopWatching() {
    return Promise.all([this.#device.popErrorScope(), this.#device.popErrorScope()]);
  }

  #lose(message) {
    this.loss ||= message.trim().replace(/\.$/, "") || "it was destroyed";
  }

  #check() {
    if (this.loss) throw new Error(`queued work failed: ${this.loss}`);
  }
}

/**
 * Opens the browser's best adapter. If there is none, the result has only a `problem`.
 * @param {() => Uint8Array} heap Returns the module's memory, which moves as it grows.
 * @returns {Promise<{problem: string, description?: string, isSoftware?: () => boolean}>}
 */
export async function openDriver(heap) {
  if (!isSecureContext) return { problem: "WebGPU needs a page from HTTPS or localhost." };
  if (!navigator.gpu) return { problem: "this browser has no WebGPU." };
  try {
    const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter) return { problem: "this browser offers no WebGPU adapter." };
    const requiredLimits = Object.fromEntries(LIMITS.map((name) => [name, adapter.limits[name]]));
    const info = adapter.info ?? {};
    const isSoftware = Boolean(info.isFallbackAdapter ?? adapter.isFallbackAdapter);
    return new Driver(info, isSoftware, await adapter.requestDevice({ requiredLimits }), heap);
  } catch (error) {
    return { problem: `the WebGPU adapter did not start: ${error.message}` };
  }
}
