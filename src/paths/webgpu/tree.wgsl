// Reads the index, trusting no offset, as tree_reader.hpp does. Each section fits one binding.

// An answer is the two halves of an int64: an id, minus an errno, or one of these.
alias Answer = vec2u;
const kDamaged = Answer(0x80000000u, ~0u);
const kUndecided = Answer(0x80000001u, ~0u);
const kUnfinished = Answer(0x80000002u, ~0u);

fn error(number: u32) -> Answer {
  return Answer(0u - number, ~0u);
}

fn is_directory(kind: u32) -> bool {
  return (kind & kTypeMask) == kDirectoryType;
}

fn is_symlink(kind: u32) -> bool {
  return (kind & kTypeMask) == kSymlinkType;
}

fn error_for_absent(kind: u32, name_length: u32) -> Answer {
  if (kind & kUnreadable) != 0u { return error(EACCES); }
  if (kind & kOtherFileSystem) != 0u { return error(EXDEV); }
  return error(select(ENOENT, ENAMETOOLONG, name_length > kLongestName));
}

fn error_below(kind: u32) -> Answer {
  return error(select(ENOTDIR, EACCES, settings.is_scan != 0u && (kind & kTypeMask) == 0u));
}

// Has bit `slot` set for each slot of the bucket that holds the tag.
fn matching_slots(probe: Probe) -> u32 {
  let tags = table[4u * probe.bucket];
  let bits = select(vec4u(), vec4u(1, 4, 16, 64), (tags & vec4u(0xffff)) == vec4u(probe.tag)) |
             select(vec4u(), vec4u(2, 8, 32, 128), (tags >> vec4u(16)) == vec4u(probe.tag));
  return bits.x | bits.y | bits.z | bits.w;
}

fn may_have_passed(probe: Probe) -> bool {
  return ((table[4u * probe.bucket + 1u][probe.tag / 32u % 2u] >> (probe.tag % 32u)) & 1u) != 0u;
}

fn bucket_after(bucket: u32) -> u32 {
  return select(bucket + 1u, 0u, bucket + 1u == launch.bucket_count);
}

fn record_offset(bucket: u32, slot: u32) -> vec2u {
  return vec2u(table[4u * bucket + 2u + slot / 4u][slot % 4u],
               (table[4u * bucket + 1u][2u + slot / 4u] >> (slot % 4u * 8u)) & 0xffu);
}

struct Entry {
  is_valid: bool,
  id: u32,
  directory: u32,
  kind: u32,
  name_at: u32,
  name_length: u32,
}

fn name_of(entry: Entry) -> Text {
  return Text(kInRecords, entry.name_at, entry.name_length);
}

// Only for a directory or a link.
fn text_of(entry: Entry) -> u32 {
  var reader = reader_of(Text(kInRecords, entry.name_at + entry.name_length, 4u));
  return next_bytes(&reader).x;
}

fn read_record(offset: vec2u) -> Entry {
  let left = launch.records_bytes - offset.x;
  if offset.y != 0u || offset.x >= launch.records_bytes || left < kRecordNameAt { return Entry(); }
  var reader = reader_of(Text(kInRecords, offset.x, kRecordNameAt));
  let head = next_bytes(&reader);
  let kind = head.z & 0xffu;
  let name_length = head.z >> 8u;
  let size = kRecordNameAt + name_length + select(0u, 4u, is_directory(kind) || is_symlink(kind));
  return Entry(size <= left && head.x < launch.entry_count, head.x, head.y, kind,
               offset.x + kRecordNameAt, name_length);
}

fn read_by_id(id: u32) -> Entry {
  if id >= launch.entry_count { return Entry(); }
  let start = (record_starts[id / 2u] >> (id % 2u * 16u)) & 0xffffu;
  return read_record(add_wide(group_starts[id / kGroupSize], vec2u(start, 0u)));
}

// Says whether a record of `head_bytes` at `text`, and `length` bytes after it, lie in `texts`.
fn holds_text(text: u32, head_bytes: u32, length: u32) -> bool {
  let left = launch.texts_bytes - 4u * text;
  return text <= launch.texts_bytes / 4u && head_bytes <= left && length <= left - head_bytes;
}

fn path_length_of(directory: u32) -> u32 {
  return word_of(kInTexts, directory + kDirectoryBytes / 4u - 1u);
}

fn path_of(directory: u32, length: u32) -> Text {
  return Text(kInTexts, 4u * directory + kDirectoryBytes, length);
}
