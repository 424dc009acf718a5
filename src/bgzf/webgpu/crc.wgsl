// gzip's CRC-32 by a workgroup of 256. A word is a polynomial over GF(2), with x^0 in its top bit,
// and the CRC is a sum of the message's words times powers of x, so it splits freely. Each thread
// sums every 256th word.

const kCrcPolynomial = 0xedb88320u;
// The register that four zero bytes take to its initial value.
const kCrcPreamble = 0x9226f562u;
// What moves a word on by 1, 2, 4 and so on to 256 words: x^32, x^64, x^128 and so on.
const kWordPowers = array(0xedb88320u, 0xb1e6b092u, 0xa06a2517u, 0xed627daeu, 0x88d14467u,
                          0xd7bbfe6au, 0xec447f11u, 0x8e7ea170u, 0x6427800eu);

// Products with the last of those, for seven pieces of five bits. Each piece has a bank for each.
var<workgroup> crc_pieces: array<u32, 7 * 32>;

fn times_x(value: u32) -> u32 {
  return (value >> 1u) ^ ((value & 1u) * kCrcPolynomial);
}

fn after_zeros(crc: u32, byte_count: u32) -> u32 {
  var value = crc;
  for (var bit = 0u; bit < 8u * byte_count; bit++) {
    value = times_x(value);
  }
  return value;
}

fn crc_product(left: u32, right: u32) -> u32 {
  var product = 0u;
  var shifted = right;
  for (var bits = left; bits != 0u; bits <<= 1u) {
    product ^= (bits >> 31u) * shifted;
    shifted = times_x(shifted);
  }
  return product;
}

// A barrier must follow.
fn prepare_crc(thread: u32) {
  if thread < 7u * 32u {
    crc_pieces[thread] = crc_product((thread % 32u) << (thread / 32u * 5u), kWordPowers[8]);
  }
}

fn crc_piece(sum: u32, piece: u32) -> u32 {
  return crc_pieces[32u * piece + ((sum >> (5u * piece)) & 31u)];
}

// Moves a thread's sum on to its next word.
fn advance_crc(sum: u32) -> u32 {
  return crc_piece(sum, 0u) ^ crc_piece(sum, 1u) ^ crc_piece(sum, 2u) ^ crc_piece(sum, 3u) ^
         crc_piece(sum, 4u) ^ crc_piece(sum, 5u) ^ crc_piece(sum, 6u);
}

// Returns, to thread 0 alone, the register after `word_count` words.
fn join_crcs(sum: u32, word_count: u32, thread: u32) -> u32 {
  by_thread[(word_count - 1u - thread) % kThreads] = sum;
  for (var level = 7; level >= 0; level--) {
    workgroupBarrier();
    let half = 1u << u32(level);
    if thread < half {
      by_thread[thread] ^= crc_product(by_thread[thread + half], kWordPowers[level]);
    }
  }
  if thread != 0u { return 0u; }
  return after_zeros(by_thread[0], 4u);
}
