#pragma once

#include <cstdint>

#include "array/sorting/keys.hpp"
#include "core/host_device.hpp"

namespace breakeven::detail::sorting {

/// What a search writes for each value: an int64 position, or a bool. Members are at least one.
enum class Answer : std::uint8_t { left, right, is_member, is_no_member };

/// A binary search for each value. It stays in bounds whatever the order of `sorted`.
struct Search {
  Keys sorted;
  std::int64_t length;
  Keys values;
  Answer answer;
  void* results;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const Rank rank = values.rank(index);
    std::int64_t position = 0;
    for (std::int64_t rest = length; rest > 0; rest /= 2) {
      const bool is_before =
          sorted.rank(position + rest / 2).precedes(rank, answer == Answer::right);
      position += is_before ? rest - rest / 2 : 0;
    }
    if (answer <= Answer::right) {
      static_cast<std::int64_t*>(results)[index] = position;
      return;
    }
    const bool is_member = position < length && rank.major <= values.code.last_number &&
                           sorted.rank(position).precedes(rank, true);
    static_cast<bool*>(results)[index] = is_member == (answer == Answer::is_member);
  }
};

/// Says of each integer from the key `least` on whether it is a member. An entry after those, which
/// stays 0, stands for all others.
struct MemberTable {
  std::uint8_t* entries;
  std::uint64_t least;
  std::uint64_t length;

  [[nodiscard]] BREAKEVEN_HOST_DEVICE std::uint64_t slot(std::uint64_t key) const {
    return key - least < length ? key - least : length;
  }
};

struct MarkMembers {
  Keys members;
  MemberTable table;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    std::uint8_t* entry = table.entries + table.slot(members.key(index));
#ifdef __CUDA_ARCH__
    *entry = 1;
#else
    // Threads that wrote to an entry again and again would fight over its cache line.
    if (__atomic_load_n(entry, __ATOMIC_RELAXED) == 0) __atomic_store_n(entry, 1, __ATOMIC_RELAXED);
#endif
  }
};

struct LookUpMembers {
  Keys values;
  MemberTable table;
  bool invert;
  bool* results;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    results[index] = (table.entries[table.slot(values.key(index))] != 0) != invert;
  }
};

/// Takes the number of each sorted element's group back to where the element came from.
struct NumberGroups {
  const std::int64_t* positions;
  const std::int64_t* numbers;
  std::int64_t* inverse;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    inverse[positions[index]] = numbers[index];
  }
};

}  // namespace breakeven::detail::sorting
