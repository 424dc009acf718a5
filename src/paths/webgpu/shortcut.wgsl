// Answers most paths without a walk, and leaves the rest `kUndecided`. shortcut.hpp says how.

const kMostRounds = 12u;
const kNoRecord = vec2u(~0u);

// Returns the first record that has the tag of this sum.
fn first_candidate(sum: vec2u) -> vec2u {
  var probe = probe_for(sum);
  for (var count = 0u; count < kMostProbes; count++) {
    let slots = matching_slots(probe);
    if slots != 0u { return record_offset(probe.bucket, firstTrailingBit(slots)); }
    if !may_have_passed(probe) { break; }
    probe.bucket = bucket_after(probe.bucket);
  }
  return kNoRecord;
}

fn has_path(entry: Entry, path: Text) -> bool {
  if !entry.is_valid || entry.name_length > path.length { return false; }
  let start = path.length - entry.name_length;
  let length = max(start, 1u) - 1u;
  return holds_text(entry.directory, kDirectoryBytes, length) &&
         path_length_of(entry.directory) == length &&
         (start == 0u || byte_of(path, length) == kSlash) &&
         are_equal(rest(path, start), name_of(entry)) &&
         are_equal(part(path, 0u, length), path_of(entry.directory, length));
}

// The component from `start` to `end` is not below the entry before it, which is of `kind`.
fn explain_absence(text: Text, is_absolute: bool, start: u32, end: u32, kind: u32) -> Answer {
  let head_length = settings.location_head_length - 1u;
  let may_be_located = is_absolute && settings.location_head_length > 0u &&
                       text.length >= head_length &&
                       are_equal(part(text, 0u, head_length), Text(kInRoot, 1u, head_length));
  if may_be_located || is_symlink(kind) || has_nul(rest(text, start)) { return kUndecided; }
  if !is_directory(kind) { return error_below(kind); }
  if end == start || dot_count(part(text, start, end - start)) != 0u { return kUndecided; }
  return error_for_absent(kind, end - start);
}

// Returns how many bytes come before the path from the root.
fn lead_of(path: Text) -> u32 {
  let first = byte_of(path, 0u);
  if first != kSlash {
    return select(0u, 2u, first == kDot && path.length > 1u && byte_of(path, 1u) == kSlash);
  }
  let located = settings.location_length;
  let is_located = located > 0u && settings.is_location_ambiguous == 0u && path.length > located &&
                   byte_of(path, located) == kSlash &&
                   are_equal(part(path, 0u, located), Text(kInRoot, 0u, located));
  return select(1u, located + 1u, is_located);
}

fn take_shortcut(path: Text) -> Answer {
  let lead = lead_of(path);
  let text = rest(path, lead);
  var sought_length = i32(text.length);
  var absent_length = 0u;
  var offset = kNoRecord;
  for (var count = 0u; sought_length > 0 && count < kMostRounds; count++) {
    let sought = part(text, 0u, u32(sought_length));
    offset = first_candidate(sum_of_path(sought));
    if any(offset != kNoRecord) { break; }
    absent_length = sought.length;
    sought_length = last_slash(sought);
  }

  var kind = settings.root_kind;
  if sought_length >= 0 {
    let entry = read_record(offset);
    if !has_path(entry, part(text, 0u, u32(sought_length))) { return kUndecided; }
    kind = entry.kind;
    if absent_length == 0u {
      return select(Answer(entry.id, 0u), kUndecided, settings.follows != 0u && is_symlink(kind));
    }
    if is_directory(kind) && u32(sought_length) + 1u == text.length { return Answer(entry.id, 0u); }
  }
  return explain_absence(text, lead == 1u, u32(sought_length + 1), absent_length, kind);
}
