// Looks up a batch of paths.
//
// Ownership: each thread resolves one path. If the batch's bytes do not fit one binding, there is a
// dispatch for each window on them, which takes the paths that start there.
//
// Speed: bound by scattered reads, as on CUDA, so texts are read 16 bytes at a time.
//
// Invariants:
// - No offset is trusted, be it the batch's or the index's. A bad one sets the tile's fault.
// - A walk that is cut short sets a fault too, which leaves the batch to the CPU. So no path can
//   keep the GPU for long.
// - `faults` starts as zeros.

// As in lookup_launcher.cpp. Leads are in elements of their bindings' contents.
struct Launch {
  batch_bytes: vec2u,
  window_start: vec2u,
  mixed_seed: vec2u,
  window_bytes: u32,
  batch_lead: u32,
  offsets_lead: u32,
  answers_lead: u32,
  faults_lead: u32,
  path_count: u32,
  has_wide_offsets: u32,
  follows: u32,
  texts_bytes: u32,
  records_bytes: u32,
  bucket_count: u32,
  entry_count: u32,
  location_length: u32,
  location_head_length: u32,
  is_location_ambiguous: u32,
  is_scan: u32,
  root_kind: u32,
  root_text: u32,
  keys: array<vec4u, kSentKeyUnits>,
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage, read> root: array<vec4u>;
@group(0) @binding(2) var<storage, read> table: array<vec4u>;
@group(0) @binding(3) var<storage, read> texts: array<vec4u>;
@group(0) @binding(4) var<storage, read> records: array<vec4u>;
@group(0) @binding(5) var<storage, read> group_starts: array<vec2u>;
@group(0) @binding(6) var<storage, read> record_starts: array<u32>;
@group(0) @binding(7) var<storage, read> batch: array<vec4u>;
@group(0) @binding(8) var<storage, read> offsets: array<u32>;
@group(0) @binding(9) var<storage, read_write> answers: array<Answer>;
@group(0) @binding(10) var<storage, read_write> faults: array<atomic<u32>>;

// The fields of `launch` that decide branches by themselves.
struct Settings {
  has_wide_offsets: u32,
  follows: u32,
  location_length: u32,
  location_head_length: u32,
  is_location_ambiguous: u32,
  is_scan: u32,
  root_kind: u32,
}

var<private> settings: Settings;

// Mesa's software adapter spends seconds on compiling a shader anew for each value of its uniform,
// if that decides a branch. Adding a zero that it cannot foresee prevents that.
fn read_settings(zero: u32) -> Settings {
  return Settings(launch.has_wide_offsets + zero, launch.follows + zero,
                  launch.location_length + zero, launch.location_head_length + zero,
                  launch.is_location_ambiguous + zero, launch.is_scan + zero,
                  launch.root_kind + zero);
}

fn offset_of(path: u32) -> vec2u {
  let at = launch.offsets_lead + path;
  if settings.has_wide_offsets != 0u { return vec2u(offsets[2u * at], offsets[2u * at + 1u]); }
  return vec2u(offsets[at], u32(i32(offsets[at]) >> 31u));
}

fn report(path: u32, fault: u32) {
  let tile = launch.faults_lead + path / kTilePaths;
  atomicOr(&faults[tile / 4u], fault << (tile % 4u * 8u));
}

// Mesa's software adapter ends every loop at once after 65,535 iterations in all, and says nothing.
fn do_loops_still_run() -> bool {
  var count = 0u;
  for (var bits = settings.follows | 4u; bits != 0u; bits >>= 1u) {
    count++;
  }
  return count == 3u;
}

fn resolve(start: u32, length: vec2u) -> Answer {
  if length.y != 0u || length.x > kLongestPath { return error(ENAMETOOLONG); }
  if length.x == 0u { return error(ENOENT); }
  let path = Text(kInBatch, start, length.x);
  let answer = take_shortcut(path);
  if any(answer != kUndecided) { return answer; }
  return resolve_by_walking(path);
}

@compute @workgroup_size(kThreads)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(workgroup_id) group: vec3u) {
  settings = read_settings(group.z);
  let path = thread.x;
  if path >= launch.path_count { return; }
  let first = offset_of(path);
  let last = offset_of(path + 1u);
  // Negative offsets are huge here.
  if is_less_wide(last, first) || is_less_wide(launch.batch_bytes, last) {
    report(path, kBadOffsetsFault);
    return;
  }
  let start = subtract_wide(first, launch.window_start);
  if start.y != 0u || start.x >= launch.window_bytes { return; }
  let answer = resolve(launch.batch_lead + start.x, subtract_wide(last, first));
  answers[launch.answers_lead + path] = answer;
  if all(answer == kUnfinished) || !do_loops_still_run() {
    report(path, kUnfinishedFault);
  } else if all(answer == kDamaged) {
    report(path, kDamageFault);
  }
}
