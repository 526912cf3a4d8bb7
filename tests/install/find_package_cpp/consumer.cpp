#include <cstdio>
#include <gpuprim/gpuprim.hpp>
#include <vector>

static_assert(__cplusplus == 201703L, "the package must not raise its consumer's language level");

int main() {
  std::vector<int> items{3, 1, 2};
  gpuprim::scan(items, items);
  std::printf("%d %d %d\n", items[0], items[1], items[2]);
}
