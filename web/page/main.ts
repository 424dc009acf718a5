import { type Breakeven, load } from "../api/breakeven.js";
import { byId, messageOf } from "./dom.js";
import { Painter } from "./painter.js";
import { Race } from "./race.js";

function describeGpu({ adapter, problem }: Breakeven): string {
  if (!adapter) return `None: ${problem} Everything here runs on the CPU.`;
  const warning = adapter.isSoftware ? ". This is software that imitates a GPU, so expect it to lose." : "";
  return `WebGPU on ${adapter.description}${warning}`;
}

const status = byId("adapter");
try {
  const be = await load();
  status.textContent = describeGpu(be);
  byId("gpu-key").hidden = !be.adapter;
  const race = new Race(be);
  void new Painter(be).animate(() => race.isRunning);
} catch (error) {
  status.className = "problem";
  status.textContent = `The WebAssembly module did not load: ${messageOf(error)}`;
}
