// Calls `body(index)` for each index below `given.count`. See `workgroups_for_each`.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
  let index = (group.y * groups.x + group.x) * 256 + thread;
  if index < given.count { body(index); }
}
