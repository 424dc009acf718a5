// The public ops, and after them those that only the library applies. The kind w is uint64 alone.

#include "breakeven/detail/op_table.inc"

// clang-format off
BREAKEVEN_OP(random_word,    3, common, same, "w", transcendental, "The word at a position, of a stream, under a key.")
BREAKEVEN_OP(random_integer, 3, common, same, "w", division,       "Two random words as a number up to a limit.")
BREAKEVEN_OP(random_normal,  1, common, same, "f", expensive,      "An odd, signed random word as a normal variate.")
// clang-format on
