// What `decode_tokens` and `expand_tokens` share.
//
// A block's plain bytes count from the start of the word that holds the first, so that a thread can
// own whole words. Its scratch memory has three parts:
// - a bit for each byte at which a token starts; a match lasts until the next one;
// - a word that is 1 if the tokens are valid;
// - 16 bits for each token: its literal byte, or the negative of its distance.

const kIsValidAt = kValuesAt - 1u;

// Bindings are windows on their buffers, in which the low halves of offsets are enough.
struct Launch {
  first_block: u32,
  first_verdict: u32,
  packed_origin: u32,
  plain_origin: u32,
}
