// The operator of a reduction or a scan. It need not commute, and need not have an identity.
#ifndef GPUPRIM_FOLD_GLSL
#define GPUPRIM_FOLD_GLSL
#include "plugins/vulkan/shaders/item.glsl"

#if SUMS_NARROW_INTEGER
// What is carried into the padding is dropped when the item is stored or unpacked.
Item fold(Item a, Item b) { return Item(u32[](a.words[0] + b.words[0])); }
#else
#define fold Op_apply
#endif
GPUPRIM_DEFINE_SUBGROUP_FOLDS(warp, Item, fold)

// The fold of a sequence that may be empty.
struct Total {
  Item value;
  bool present;
};

Total no_total() { return Total(ZERO(Item), false); }
Total total_of_init() { return Total(Init_at(0ul, 0u), Init_present); }
Item followed_by(Total total, Item item) { return choose(total.present, fold(total.value, item), item); }
void add(inout Total total, Item item) { total = Total(followed_by(total, item), true); }
Item after_init(Item total) { return followed_by(total_of_init(), total); }

// Exact sums and comparisons of floats test their terms for denormals, unless the warp has found that none arise. A
// fineness is the least of the items' own, and starts as all_coarse. WITH_TERMS does `statement`, which folds only
// those items.
const u32 all_coarse = ~0u;
#if TERM_WORDS != 0 && !PRESERVES_DENORMALS32
u32 with_term(u32 fineness, Item item) {
  [[unroll]] for (u32 w = 0u; w < item.words.length(); ++w) {
    if ((TERM_WORDS >> w & 1) != 0) fineness = min(fineness, 2u * item.words[w] - 1u);
  }
  return fineness;
}
#define WITH_TERMS(fineness, statement)                   \
  if (subgroupAll(fineness >= 2u * (24u << 23) - 1u)) {   \
    terms_are_coarse = true;                              \
    statement;                                            \
    terms_are_coarse = false;                             \
  } else {                                                \
    statement;                                            \
  }
#else
u32 with_term(u32 fineness, Item item) { return fineness; }
#define WITH_TERMS(fineness, statement) statement;
#endif
#endif
