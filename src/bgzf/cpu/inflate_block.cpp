#include "bgzf/cpu/inflate_block.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace breakeven::detail::bgzf {
namespace {

libdeflate_decompressor* this_threads_decompressor() {
  thread_local std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state{
      nullptr, libdeflate_free_decompressor};
  if (!state) state.reset(libdeflate_alloc_decompressor());
  if (!state) throw std::bad_alloc();
  return state.get();
}

}  // namespace

Fault inflate_block(const Block& block, const std::uint8_t* packed, std::uint8_t* plain) {
  std::uint8_t nowhere = 0;
  if (block.plain_bytes == 0) plain = &nowhere;
  std::size_t used_bytes = 0;
  std::size_t plain_bytes = 0;
  const libdeflate_result result =
      libdeflate_deflate_decompress_ex(this_threads_decompressor(), packed, block.packed_bytes,
                                       plain, block.plain_bytes, &used_bytes, &plain_bytes);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return Fault::wrong_size;
  if (result != LIBDEFLATE_SUCCESS || used_bytes != block.packed_bytes) return Fault::invalid_data;
  if (plain_bytes != block.plain_bytes) return Fault::wrong_size;
  return libdeflate_crc32(0, plain, plain_bytes) == block.crc ? Fault::none : Fault::wrong_crc;
}

}  // namespace breakeven::detail::bgzf
