#include "sort_key.hpp"

#include <limits>
#include <type_traits>

#include "support/arithmetic.hpp"
#include "vectors.hpp"

namespace gpuprim::cpu {
namespace {

template <class Bits>
constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);

// Calls visit(Bits{}) with the unsigned type of `size` bytes.
template <class Visit>
auto with_bits(uint32_t size, const Visit& visit) {
  if (size == 1) return visit(uint8_t{});
  if (size == 2) return visit(uint16_t{});
  return size == 4 ? visit(uint32_t{}) : visit(uint64_t{});
}

// All bits set if the top one is. Masks instead of comparisons let every vector unit run the loops below.
template <class Bits>
Bits sign_mask(Bits bits) {
  return static_cast<Bits>(Bits{0} - static_cast<Bits>(bits >> (8 * sizeof(Bits) - 1)));
}

template <class Bits, class Word>
void encode_integers(const Bits* keys, size_t count, Bits flip, uint32_t begin_bit, Bits mask, Word* __restrict words) {
  for (size_t i = 0; i < count; ++i)
    words[i] = static_cast<Word>((static_cast<Bits>(keys[i] ^ flip) >> begin_bit) & mask);
}

// A float's magnitude is added to or taken from the middle of the range, where both zeros meet.
template <class Bits, class Word>
bool encode_floats(const Bits* keys, size_t count, Bits flip, Bits infinity, Word* __restrict words) {
  Bits lossy = 0;
  for (size_t i = 0; i < count; ++i) {
    const Bits negative = sign_mask(keys[i]);
    const auto magnitude = static_cast<Bits>(keys[i] & ~kSign<Bits>);
    const Bits nan = sign_mask(static_cast<Bits>(infinity - magnitude));
    const auto ordered = static_cast<Bits>(kSign<Bits> + ((magnitude ^ negative) - negative));
    words[i] = static_cast<Word>(static_cast<Bits>((ordered | nan) ^ flip));
    lossy |= nan | (negative & sign_mask(static_cast<Bits>(magnitude - 1)));
  }
  return lossy == 0;
}

template <class Bits, class Word>
void decode_integers(const Word* words, size_t count, Bits flip, Bits* __restrict keys) {
  for (size_t i = 0; i < count; ++i) keys[i] = static_cast<Bits>(words[i] ^ flip);
}

template <class Bits, class Word>
void decode_floats(const Word* words, size_t count, Bits flip, Bits* __restrict keys) {
  for (size_t i = 0; i < count; ++i) {
    const auto offset = static_cast<Bits>(words[i] ^ flip ^ kSign<Bits>);
    const Bits negative = sign_mask(offset);
    keys[i] = static_cast<Bits>(((offset ^ negative) - negative) | (negative & kSign<Bits>));
  }
}

}  // namespace

KeyField::KeyField(const gpuprim_sort_operation& operation, uint32_t field, FieldType type)
    : size_(field_size(type)),
      mask_(low_bits(8 * size_)),
      flip_((operation.descending_fields >> field & 1U) != 0 ? mask_ : 0),
      infinity_(infinity_bits(type)) {
  if (is_signed(type)) flip_ ^= uint64_t{1} << (8 * size_ - 1);
  if (operation.end_bit != 0) {
    begin_bit_ = operation.begin_bit;
    mask_ = operation.end_bit > begin_bit_ ? low_bits(operation.end_bit - begin_bit_) : 0;
  }
}

template <class Word>
bool KeyField::encode(const std::byte* keys, size_t count, Word* words) const {
  return with_bits(size_, [&]<class Bits>(Bits) {
    const auto* bits = reinterpret_cast<const Bits*>(keys);
    const auto flip = static_cast<Bits>(flip_);
    return with_wide_vectors([=, this] {
      if (infinity_ != 0) return encode_floats(bits, count, flip, static_cast<Bits>(infinity_), words);
      encode_integers(bits, count, flip, begin_bit_, static_cast<Bits>(mask_), words);
      return mask_ == std::numeric_limits<Bits>::max();
    });
  });
}

template <class Word>
void KeyField::decode(const Word* words, size_t count, std::byte* keys) const {
  with_bits(size_, [&]<class Bits>(Bits) {
    auto* bits = reinterpret_cast<Bits*>(keys);
    const auto flip = static_cast<Bits>(flip_);
    with_wide_vectors([=, this] {
      if (infinity_ != 0) return decode_floats(words, count, flip, bits);
      decode_integers(words, count, flip, bits);
    });
  });
}

template bool KeyField::encode(const std::byte*, size_t, uint32_t*) const;
template bool KeyField::encode(const std::byte*, size_t, uint64_t*) const;
template void KeyField::decode(const uint32_t*, size_t, std::byte*) const;
template void KeyField::decode(const uint64_t*, size_t, std::byte*) const;

}  // namespace gpuprim::cpu
