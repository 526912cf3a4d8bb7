// The operator of a reduction or a scan. It need not commute, and need not have an identity.
#ifndef GPUPRIM_FOLD_GLSL
#define GPUPRIM_FOLD_GLSL
#include "plugins/vulkan/shaders/item.glsl"

#define fold Op_apply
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
#endif
