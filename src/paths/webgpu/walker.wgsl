// Resolves any path, a component at a time. walker.hpp defines what that means.

// A step is a byte or a probe. A path takes more only through many long links.
const kMostSteps = 32768;

// What a directory gives to the sums of its entries.
struct Prefix {
  sum: vec2u,
  length: u32,
}

// The directory that the walk has reached.
struct Place {
  id: u32,
  text: u32,
  kind: u32,
  is_deep: bool,  // Its path is not stored.
  prefix: Prefix,
}

var<private> place: Place;
// While the walk is above the tree, it is at this much of the real location; else at all of it.
var<private> located_length: u32;
var<private> has_entered: bool;
var<private> step_count: i32;

fn prefix_after(path_sum: vec2u, path_length: u32) -> Prefix {
  if path_length == 0u { return Prefix(); }
  return Prefix(add_wide(path_sum, sum_of_byte(path_length, kSlash)), path_length + 1u);
}

fn prefix_of_deep_directory(id: u32) -> Prefix {
  return Prefix(mix_bits(vec2u(id, 0u)), 0u);
}

fn is_outside() -> bool {
  return located_length < settings.location_length;
}

fn go_to_root(is_real: bool) {
  place = Place(0u, launch.root_text, settings.root_kind, false, Prefix());
  located_length = select(settings.location_length, 0u, is_real);
}

// The steps return `kUndecided` to go on, and anything else to end the walk with.
fn go_toward_root(name: Text) -> Answer {
  let location = Text(kInRoot, 0u, settings.location_length);
  let end = located_length + 1u + name.length;
  if end > location.length || (end < location.length && byte_of(location, end) != kSlash) ||
      !are_equal(name, part(location, located_length + 1u, name.length)) {
    return error(EXDEV);
  }
  located_length = end;
  has_entered = has_entered || !is_outside();
  return kUndecided;
}

fn go_down(entry: Entry, sum: vec2u) {
  let path_length = place.prefix.length + entry.name_length;
  let is_deep = place.is_deep || path_length > kLongestPath;
  var prefix = prefix_after(sum, path_length);
  if is_deep { prefix = prefix_of_deep_directory(entry.id); }
  place = Place(entry.id, text_of(entry), entry.kind, is_deep, prefix);
}

fn go_up(may_leave: bool) -> Answer {
  if place.id == 0u {
    if may_leave || is_outside() {
      located_length = u32(max(last_slash(Text(kInRoot, 0u, located_length)), 0));
    }
    return kUndecided;
  }
  let entry = read_by_id(place.id);
  if !entry.is_valid || !holds_text(entry.directory, kDirectoryBytes, 0u) { return kDamaged; }
  let parent = read_by_id(word_of(kInTexts, entry.directory));
  if !parent.is_valid { return kDamaged; }

  let path_length = path_length_of(entry.directory);
  let is_deep = path_length > kLongestPath;
  var prefix = prefix_of_deep_directory(parent.id);
  if !is_deep && place.is_deep {
    if !holds_text(entry.directory, kDirectoryBytes, path_length) { return kDamaged; }
    prefix = prefix_after(sum_of_path(path_of(entry.directory, path_length)), path_length);
    step_count += i32(path_length / 16u);
  } else if !is_deep {
    if place.prefix.length <= entry.name_length { return kDamaged; }
    let length = place.prefix.length - entry.name_length - 1u;
    let own = prefix_after(sum_of_name(length, name_of(entry)), place.prefix.length - 1u);
    prefix = Prefix(subtract_wide(place.prefix.sum, own.sum), length);
  }
  place = Place(parent.id, entry.directory, parent.kind, is_deep, prefix);
  return kUndecided;
}

fn begin_target(link: Entry, text: ptr<function, Text>) -> Answer {
  let record = text_of(link);
  if !holds_text(record, 4u, 0u) { return kDamaged; }
  let length = word_of(kInTexts, record);
  if !holds_text(record, 4u, length) { return kDamaged; }
  if length == 0u { return error(ENOENT); }
  if length > kLongestPath { return error(ENAMETOOLONG); }
  *text = Text(kInTexts, 4u * record + 4u, length);
  if byte_of(*text, 0u) == kSlash { go_to_root(true); }
  return kUndecided;
}

// Looks in the current directory for a name whose path has this sum.
fn find(name: Text, sum: vec2u, found: ptr<function, Entry>) -> Answer {
  var probe = probe_for(sum);
  for (var count = 0u; count < kMostProbes; count++) {
    step_count++;
    for (var slots = matching_slots(probe); slots != 0u; slots &= slots - 1u) {
      step_count++;
      let entry = read_record(record_offset(probe.bucket, firstTrailingBit(slots)));
      if !entry.is_valid { return kDamaged; }
      if entry.directory == place.text && entry.name_length == name.length &&
          are_equal(name, name_of(entry)) {
        *found = entry;
        return kUndecided;
      }
    }
    if !may_have_passed(probe) { break; }
    probe.bucket = bucket_after(probe.bucket);
  }
  return error_for_absent(place.kind, name.length);
}

fn walk(path: Text, is_real: bool) -> Answer {
  const kNoTarget = kMostLinksFollowed + 1u;
  // Each is a text's start, then its space above 16 bits for its length.
  var suspended: array<vec2u, kMostLinksFollowed>;
  var text = path;
  var depth = 0u;
  var link_count = 0u;
  // The frames from this one up hold targets, in which ".." can leave the tree.
  var first_target_depth = select(kNoTarget, 0u, is_real);
  go_to_root(is_real);
  var outcome = kUndecided;
  while all(outcome == kUndecided) {
    if step_count > kMostSteps { return kUnfinished; }
    step_count++;
    if text.length == 0u {
      if depth == 0u { return select(Answer(place.id, 0u), error(EXDEV), is_outside()); }
      depth--;
      text = Text(suspended[depth].y >> 16u, suspended[depth].x, suspended[depth].y & 0xffffu);
      if depth < first_target_depth { first_target_depth = kNoTarget; }
      continue;
    }
    if byte_of(text, 0u) == kSlash {
      text = rest(text, 1u);
      if text.length == 0u { continue; }
    }
    let name = part(text, 0u, first_place(text, kSlash));
    text = rest(text, name.length);
    step_count += i32(name.length);

    let dots = dot_count(name);
    if dots == name.length {
      if dots == 2u { outcome = go_up(depth >= first_target_depth); }
      continue;
    }
    if is_outside() {
      outcome = go_toward_root(name);
      continue;
    }
    if name.length > kLongestName { return error_for_absent(place.kind, name.length); }
    let sum = add_wide(place.prefix.sum, sum_of_name(place.prefix.length, name));
    var entry = Entry();
    outcome = find(name, sum, &entry);
    if !entry.is_valid { break; }
    // A trailing slash counts: it asks for a directory.
    let is_last = text.length == 0u && depth == 0u;
    let is_followed = settings.follows != 0u && is_symlink(entry.kind);
    if is_last && !is_followed { return Answer(entry.id, 0u); }
    if is_directory(entry.kind) {
      go_down(entry, sum);
      continue;
    }
    if !is_symlink(entry.kind) { return error_below(entry.kind); }
    if link_count == kMostLinksFollowed { return error(ELOOP); }
    link_count++;
    if text.length != 0u {
      suspended[depth] = vec2u(text.at, (text.space << 16u) | text.length);
      depth++;
    }
    first_target_depth = min(first_target_depth, depth);
    outcome = begin_target(entry, &text);
  }
  return outcome;
}

fn resolve_by_walking(path: Text) -> Answer {
  if has_nul(path) { return error(EINVAL); }
  let may_be_real = byte_of(path, 0u) == kSlash && settings.location_length != 0u;
  var answer = kUndecided;
  // The index's own reading wins if it finds anything. A loop keeps `walk` to one copy.
  for (var reading = 0u; reading <= u32(may_be_real); reading++) {
    has_entered = false;
    let outcome = walk(path, reading == 1u);
    if reading == 0u || has_entered || all(outcome == kUnfinished) { answer = outcome; }
    if answer.y == 0u || all(answer == kDamaged) { break; }
  }
  return answer;
}
