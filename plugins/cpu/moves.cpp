#include "moves.hpp"

#include <bit>
#include <type_traits>

#include "call.hpp"
#include "vectors.hpp"

namespace gpuprim::cpu {
namespace {

template <size_t Bytes>
using Size = std::integral_constant<size_t, Bytes>;

// Gives `loop` the usual sizes as constants, which turns its memcpy calls into single moves of any alignment.
template <class Loop>
void with_size(size_t size, const Loop& loop) {
  switch (size) {
    case 1:
      return loop(Size<1>{});
    case 2:
      return loop(Size<2>{});
    case 4:
      return loop(Size<4>{});
    case 8:
      return loop(Size<8>{});
    case 16:
      return loop(Size<16>{});
    default:
      return loop(size);
  }
}

void copy_strided(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride, size_t count,
                  size_t item_size) {
  if (to_stride == from_stride && to_stride == static_cast<int64_t>(item_size)) {
    if (to != from) std::memmove(to, from, count * item_size);
    return;
  }
  with_size(item_size, [=](auto size) {
    for (int64_t i = 0; i < static_cast<int64_t>(count); ++i) {
      std::memmove(to + i * to_stride, from + i * from_stride, size);
    }
  });
}

// Reading both sides first leaves no branch in the loop.
template <class Bits>
void select_bits(const uint8_t* conditions, const std::byte* if_true, const std::byte* if_false,
                 std::byte* __restrict to, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    Bits yes;
    Bits no;
    std::memcpy(&yes, if_true + i * sizeof yes, sizeof yes);
    std::memcpy(&no, if_false + i * sizeof no, sizeof no);
    const auto mask = static_cast<Bits>(Bits{0} - static_cast<Bits>(conditions[i] != 0));
    const auto chosen = static_cast<Bits>(no ^ ((yes ^ no) & mask));
    std::memcpy(to + i * sizeof chosen, &chosen, sizeof chosen);
  }
}

// Whether the positions are a range within the column, as those of a neighbour or of a slice are.
bool is_range_of(const gpuprim_column& column, Indices positions) {
  if (positions.empty()) return false;
  const auto first = static_cast<uint64_t>(positions.front());
  const auto last = static_cast<uint64_t>(positions.back());
  if (first > last || last >= column.length || last - first != positions.size() - 1) return false;
  return with_wide_vectors([=] {
    uint64_t differences = 0;
    for (size_t i = 0; i < positions.size(); ++i) differences |= static_cast<uint64_t>(positions[i]) ^ (first + i);
    return differences == 0;
  });
}

template <class AnySize>
void deal_pairs(const std::byte* __restrict both, size_t pairs, std::byte* __restrict first,
                std::byte* __restrict second, AnySize size) {
  for (size_t i = 0; i < pairs; ++i) {
    std::memcpy(first + i * size, both + 2 * i * size, size);
    std::memcpy(second + i * size, both + (2 * i + 1) * size, size);
  }
}

struct SetBits {
  std::array<Place, 8> places;
  size_t count;
};

constexpr std::array<SetBits, 256> kSetBits = [] {
  std::array<SetBits, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (Place bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) table[byte].places[table[byte].count++] = bit;
    }
  }
  return table;
}();

}  // namespace

void read_column(const gpuprim_column& column, Range range, const Field& to) {
  copy_strided(to.data, to.size, address_of(column, range.first), column.stride, range.count, to.size);
}

void write_column(const gpuprim_column& column, Range range, const Field& from) {
  copy_strided(address_of(column, range.first), column.stride, from.data, from.size, range.count, from.size);
}

void gather(const gpuprim_column& column, Indices positions, const Field& to) {
  if (is_range_of(column, positions)) {
    return read_column(column, {static_cast<uint64_t>(positions.front()), positions.size()}, to);
  }
  with_size(to.size, [&](auto size) {
    // Copies that no store can change stay in registers.
    const gpuprim_column source = column;
    std::byte* next = to.data;
    for (const int64_t position : positions) {
      if (static_cast<uint64_t>(position) < source.length) {
        std::memcpy(next, address_of(source, position), size);
      } else {
        std::memset(next, 0, size);
      }
      next += size;
    }
  });
}

void scatter(const gpuprim_column& column, Indices positions, const Field& from) {
  with_size(from.size, [&](auto size) {
    const gpuprim_column target = column;
    const std::byte* next = from.data;
    for (const int64_t position : positions) {
      std::memcpy(address_of(target, position), next, size);
      next += size;
    }
  });
}

// Eight bytes at a time, with no branch that depends on them.
size_t find_places(const uint8_t* bytes, size_t count, uint8_t value, Place* places) {
  constexpr uint64_t kLowBitsToTopByte = 0x0102040810204080;
  constexpr uint64_t kEachPlace = 0x0001000100010001;
  std::array<uint8_t, kBlockItems> matches;
  for (size_t i = 0; i < count; ++i) matches[i] = bytes[i] == value ? 1 : 0;
  size_t found = 0;
  size_t first = 0;
  for (; first + 8 <= count; first += 8) {
    uint64_t eight;
    std::memcpy(&eight, &matches[first], sizeof eight);
    const SetBits& bits = kSetBits[eight * kLowBitsToTopByte >> 56U];
    auto words = std::bit_cast<std::array<uint64_t, 2>>(bits.places);
    for (uint64_t& word : words) word += first * kEachPlace;
    std::memcpy(places + found, words.data(), sizeof words);
    found += bits.count;
  }
  for (; first < count; ++first) {
    places[found] = static_cast<Place>(first);
    found += matches[first];
  }
  return found;
}

void pick(const Block& from, Places places, const Block& to) {
  for (uint32_t k = 0; k < to.field_count(); ++k) {
    with_size(to[k].size, [places, source = from[k].data, target = to[k].data](auto size) {
      const size_t count = places.size();
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) std::memcpy(target + i * size, source + places[i] * size, size);
    });
  }
}

void broadcast(const Field& field, size_t count) {
  for (size_t done = 1; done < count; done *= 2) {
    std::memcpy(field.at(done), field.data, std::min(done, count - done) * field.size);
  }
}

void select(const uint8_t* conditions, const std::byte* if_true, const std::byte* if_false, const Field& to,
            size_t count) {
  const auto select_as = [&]<class Bits>(Bits) {
    with_wide_vectors([=] { select_bits<Bits>(conditions, if_true, if_false, to.data, count); });
  };
  switch (to.size) {
    case 1:
      return select_as(uint8_t{});
    case 2:
      return select_as(uint16_t{});
    case 4:
      return select_as(uint32_t{});
    case 8:
      return select_as(uint64_t{});
    default:
      for (size_t i = 0; i < count; ++i) {
        std::memcpy(to.at(i), (conditions[i] != 0 ? if_true : if_false) + i * to.size, to.size);
      }
  }
}

void select(const uint8_t* conditions, const Block& if_true, const Block& if_false, const Block& to, size_t count) {
  for (uint32_t k = 0; k < to.field_count(); ++k) select(conditions, if_true[k].data, if_false[k].data, to[k], count);
}

void deinterleave(const Block& from, size_t count, const Block& even, const Block& odd) {
  for (uint32_t k = 0; k < from.field_count(); ++k) {
    with_size(from[k].size, [&](auto size) {
      const size_t pairs = count / 2;
      const std::byte* both = from[k].data;
      std::byte* first = even[k].data;
      with_wide_vectors([=, second = odd[k].data] { deal_pairs(both, pairs, first, second, size); });
      if (count % 2 != 0) std::memcpy(first + pairs * size, both + 2 * pairs * size, size);
    });
  }
}

void interleave(const Block& even, const Block& odd, size_t count, const Block& to) {
  for (uint32_t k = 0; k < to.field_count(); ++k) {
    with_size(to[k].size, [&](auto size) {
      const size_t pairs = count / 2;
      const std::byte* first = even[k].data;
      const std::byte* second = odd[k].data;
      std::byte* both = to[k].data;
      for (size_t i = 0; i < pairs; ++i) {
        std::memcpy(both + 2 * i * size, first + i * size, size);
        std::memcpy(both + (2 * i + 1) * size, second + i * size, size);
      }
      if (count % 2 != 0) std::memcpy(both + 2 * pairs * size, first + pairs * size, size);
    });
  }
}

}  // namespace gpuprim::cpu
