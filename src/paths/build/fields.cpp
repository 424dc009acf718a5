#include "paths/build/fields.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <numeric>
#include <vector>

#include "devices/cpu/thread_pool.hpp"
#include "paths/image.hpp"

namespace breakeven::detail::paths {
namespace {

std::uint64_t distance(std::int64_t one, std::int64_t other) {
  return static_cast<std::uint64_t>(std::max(one, other)) -
         static_cast<std::uint64_t>(std::min(one, other));
}

/// The least, the greatest and the common step of some values.
struct Spectrum {
  std::int64_t count = 0;
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  std::uint64_t step = 0;

  void add(const Spectrum& other) {
    if (other.count == 0) return;
    if (count > 0 && step != 1) {
      const std::uint64_t gap = distance(least, other.least);
      if (gap != 0 && (step == 0 || gap % step != 0)) step = std::gcd(step, gap);
    }
    if (other.step != 0) step = std::gcd(step, other.step);
    count += other.count;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }

  void add(std::int64_t value) { add({1, value, value, 0}); }

  [[nodiscard]] FieldCoding coding(std::int64_t entry_count) const {
    if (count == 0) return {0, 1, 0, 0};
    if (step == 0 && count == entry_count) return {least, 1, 0, 1};
    const std::uint64_t unit = step == 0            ? 1
                               : step <= UINT32_MAX ? step
                                                    : std::gcd(step, 1'000'000'000U);
    const auto bit_count = static_cast<int>(std::bit_width(distance(least, greatest) / unit + 1));
    return {least, static_cast<std::uint32_t>(unit),
            static_cast<std::uint16_t>(divide_up(bit_count, 8)), 0};
  }
};

struct HardLink {
  std::uint64_t device;
  std::int64_t inode;
  std::int64_t id;

  auto operator<=>(const HardLink&) const = default;
};

/// Numbers the groups in the order of their first entries. A file whose other names lie outside the
/// tree has none.
Spectrum number_link_groups(std::span<Node* const> nodes, std::vector<HardLink>& links) {
  std::ranges::sort(links, std::less());
  const auto attributes_of = [&](const HardLink& link) -> Attributes& {
    return nodes[static_cast<std::size_t>(link.id)]->attributes();
  };
  std::vector<std::span<const HardLink>> groups;
  for (auto first = links.begin(); first != links.end();) {
    const auto last = std::find_if(first, links.end(), [&](const HardLink& link) {
      return link.device != first->device || link.inode != first->inode;
    });
    if (last - first > 1) {
      groups.emplace_back(first, last);
    } else {
      attributes_of(*first).forget(Field::link_group);
    }
    first = last;
  }
  std::ranges::sort(groups, {}, [](std::span<const HardLink> group) { return group[0].id; });
  Spectrum spectrum;
  for (std::int64_t number = 0; const std::span<const HardLink> group : groups) {
    for (const HardLink& link : group) {
      attributes_of(link).set(Field::link_group, number);
      spectrum.add(number);
    }
    ++number;
  }
  return spectrum;
}

}  // namespace

void plan_fields(std::span<Node* const> nodes, Header& header, int threads) {
  constexpr int kLinkGroup = static_cast<int>(Field::link_group);
  std::array<Spectrum, kFieldCount> spectra;
  std::vector<HardLink> links;
  std::mutex mutex;
  parallel_for(header.origin == Origin::list ? 0 : std::ssize(nodes), threads, [&](Range ids) {
    std::array<Spectrum, kLinkGroup> own_spectra;
    std::vector<HardLink> own_links;
    for (std::int64_t id = ids.first; id < ids.last; ++id) {
      prefetch_ahead(nodes, id);
      if (!nodes[id]->has_attributes) continue;
      const Attributes& attributes = nodes[id]->attributes();
      for (int field = 0; field < kLinkGroup; ++field) {
        if (attributes.has(static_cast<Field>(field)))
          own_spectra[field].add(attributes.values[field]);
      }
      if (attributes.has(Field::link_group)) {
        own_links.push_back({attributes.device, attributes.get(Field::link_group), id});
      }
    }
    const std::lock_guard lock(mutex);
    for (int field = 0; field < kLinkGroup; ++field) spectra[field].add(own_spectra[field]);
    links.insert(links.end(), own_links.begin(), own_links.end());
  });
  spectra[kLinkGroup] = number_link_groups(nodes, links);
  for (int field = 0; field < kFieldCount; ++field) {
    header.fields[field] = spectra[field].coding(std::ssize(nodes));
    header.sections[static_cast<int>(section_of(static_cast<Field>(field)))].size_bytes =
        nodes.size() * header.fields[field].width_bytes;
  }
}

void write_fields(std::span<Node* const> nodes, const Header& header, char* bytes, int threads) {
  parallel_for(header.origin == Origin::list ? 0 : std::ssize(nodes), threads, [&](Range ids) {
    for (std::int64_t id = ids.first; id < ids.last; ++id) {
      prefetch_ahead(nodes, id);
      if (!nodes[id]->has_attributes) continue;
      const Attributes& attributes = nodes[id]->attributes();
      for (int index = 0; index < kFieldCount; ++index) {
        const auto field = static_cast<Field>(index);
        const FieldCoding& coding = header.fields[index];
        if (coding.width_bytes == 0 || !attributes.has(field)) continue;
        const std::uint64_t steps = distance(coding.base, attributes.get(field));
        const std::uint64_t code = (coding.unit == 1 ? steps : steps / coding.unit) + 1;
        char* column = bytes + header.sections[static_cast<int>(section_of(field))].offset_bytes;
        std::memcpy(column + id * coding.width_bytes, &code, coding.width_bytes);
      }
    }
  });
}

}  // namespace breakeven::detail::paths
