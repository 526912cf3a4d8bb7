// The exact sum: each thread adds significands to integer limbs of its own, and the caller adds those up and rounds.
#include "operations.hpp"
#include "plugins/simt/limbs.h"
#include "sink.hpp"
#include "threads.hpp"
#include "vectors.hpp"

namespace gpuprim::cpu {
namespace {

simt::FloatFormat format_of(FieldType type) {
  return {8 * field_size(type), static_cast<uint32_t>(fraction_bits(type))};
}

template <FieldType Type>
class Accumulator {
 public:
  // An item adds less than 2^53 to a limb, so a block fits between two carries.
  void add(const Block& block, size_t count) {
    static_assert(kBlockItems <= 1024);
    const std::span items(block[0].as<const Word>(), count);
    if (!with_wide_vectors([this, items] { return add_if_close(items); })) {
      for (const Word item : items) add_item(item);
    }
    carry();
  }

  void add(const Accumulator& other) {
    for (uint32_t limb = 0; limb < kLimbs; ++limb) limbs_[limb] += other.limbs_[limb];
    specials_ |= other.specials_;
  }

  uint64_t rounded(FieldType type) && {
    if (specials_ != 0) return simt::sum_of_specials(specials_, format_of(type));
    return simt::round_limbs(limbs_.data(), kLimbs, kDigitBits, format_of(Type).least_exponent(), format_of(type));
  }

 private:
  using Word = std::conditional_t<Type == GPUPRIM_F32, uint32_t, uint64_t>;

  static constexpr uint32_t kFractionBits = fraction_bits(Type);
  static constexpr uint32_t kDigitBits = Type == GPUPRIM_F32 ? 16 : 32;
  static constexpr simt::i64 kDigitMask = low_bits(kDigitBits);
  // For 2^64 items of the largest exponent.
  static constexpr uint32_t kLimbs = ((infinity_bits(Type) >> kFractionBits) + kFractionBits + 64) / kDigitBits + 1;

  // Significands are summed in pieces that leave this many bits of a 64-bit integer for shifting them, in a whole
  // block.
  static constexpr uint32_t kPieceBits = Type == GPUPRIM_F32 ? 24 : 27;
  static constexpr uint32_t kSpareBits = 53 - kPieceBits;

  // Of the significand's lowest bit, above that of a denormal.
  static Word position_of(Word magnitude) {
    const Word exponent = magnitude >> kFractionBits;
    return exponent - (exponent != 0);
  }

  // Most blocks have items of similar size, which vectors can sum at one position.
  bool add_if_close(std::span<const Word> items) {
    // Vectors compare 32 bits at most. Zeros wrap around, and so are not the least.
    constexpr uint32_t kUnseenBits = 8 * sizeof(Word) - 32;
    uint32_t greatest = 0;
    uint32_t least = UINT32_MAX;
    for (const Word item : items) {
      const Word magnitude = item << 1U >> 1U;
      greatest = std::max(greatest, static_cast<uint32_t>(magnitude >> kUnseenBits));
      least = std::min(least, static_cast<uint32_t>((magnitude - 1) >> kUnseenBits));
    }
    if (least == UINT32_MAX) return true;
    const Word base = position_of(Word{least} << kUnseenBits);
    const Word top = Word{greatest} << kUnseenBits;
    if (top >= infinity_bits(Type) || position_of(top) - base > kSpareBits) return false;

    simt::i64 low = 0;
    simt::i64 high = 0;
    for (const Word item : items) {
      const Word magnitude = item << 1U >> 1U;
      const Word position = position_of(magnitude);
      const Word sign = Word{0} - (item >> (8 * sizeof item - 1));
      const Word significand = magnitude - (position << kFractionBits);
      const uint64_t shift = (position - base) % 64;
      const auto term = [&](Word piece) {
        return simt::i64{static_cast<std::make_signed_t<Word>>((piece ^ sign) - sign)} << shift;
      };
      low += term(significand & low_bits(kPieceBits));
      if constexpr (Type == GPUPRIM_F64) high += term(significand >> kPieceBits);
    }
    add_at(low, base);
    add_at(high, base + kPieceBits);
    return true;
  }

  void add_at(simt::i64 term, uint32_t position) {
    const uint32_t shift = position % kDigitBits;
    limbs_[position / kDigitBits] += term << shift & kDigitMask;
    limbs_[position / kDigitBits + 1] += term >> (kDigitBits - shift);
  }

  void add_item(Word item) {
    const Word magnitude = item << 1U >> 1U;
    if (magnitude >= infinity_bits(Type)) [[unlikely]] {
      specials_ |= simt::specials_of(item, format_of(Type));
      return;
    }
    const Word position = position_of(magnitude);
    const simt::i64 sign = static_cast<std::make_signed_t<Word>>(item) >> (8 * sizeof item - 1) | 1;
    const simt::i64 term = sign * static_cast<simt::i64>(magnitude - (position << kFractionBits));
    if constexpr (Type == GPUPRIM_F32) {
      limbs_[position / kDigitBits] += term << position % kDigitBits;
    } else {
      add_at(term, position);
    }
  }

  void carry() {
    for (uint32_t limb = 0; limb + 1 < kLimbs; ++limb) {
      limbs_[limb + 1] += limbs_[limb] >> kDigitBits;
      limbs_[limb] &= kDigitMask;
    }
  }

  std::array<simt::i64, kLimbs> limbs_{};
  uint32_t specials_ = 0;
};

struct Plan {
  Program in;
  uint64_t count;
};

template <FieldType Type>
struct alignas(kCacheLine) Worker {
  explicit Worker(const Plan& plan) : in(plan.in, block_capacity(plan.count)) {}

  Evaluator in;
  Accumulator<Type> sum;
};

template <FieldType Type>
uint64_t sum_items(const Plan& plan, std::optional<Item> init, FieldType result) {
  Team<Worker<Type>, Plan> team(plan, threads_for(plan.count));
  team.share_blocks({0, plan.count},
                    [](Worker<Type>& worker, Range block) { worker.sum.add(worker.in.at(block), block.count); });
  Accumulator<Type> sum;
  if (init) sum.add(init->as_block(plan.in.type()), 1);
  for (size_t member = 0; member < team.size(); ++member) sum.add(team.worker(member).sum);
  return std::move(sum).rounded(result);
}

}  // namespace

void run_exact_sum(Call& call, const gpuprim_exact_sum_operation& operation) {
  const Plan plan{{call, operation.in}, count_items(call)};
  const Sink out(call, operation.out);
  const std::optional<Item> init = evaluate_once(call, operation.init);
  if (call.preparing()) return;

  Block result;
  result.add(out.column(0).type);
  const auto sum = plan.in.type()[0].type == GPUPRIM_F32 ? sum_items<GPUPRIM_F32> : sum_items<GPUPRIM_F64>;
  Writer(out, 1).store(0, Item{{sum(plan, init, result[0].type)}}, result);
}

}  // namespace gpuprim::cpu
