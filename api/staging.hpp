// Copies, in a device's memory, of the host columns that its kernels cannot reach.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "api/column.hpp"
#include "api/submission.hpp"
#include "api/transfer.hpp"

namespace gpuprim {

enum class Access : uint8_t {
  read,
  write,  // every item is written, and none is read first
  update  // items are read and written, or some may be left as they are
};

// These take a column in host memory. Its values are those at all its positions, or one if it has no stride.
HostValues values_of(const Column& column);
// Its items are in their order, and last only as long as `use` runs.
void with_items_of(const Column& column, const std::function<void(const HostValues&)>& use);

class Staging {
 public:
  // Makes `column` name its copy, whose values are side by side. Columns that are in place share one copy.
  void redirect(Column& column, Access access);

  void allocate(Submission& submission, HostTransfers& transfers);
  void upload(HostTransfers& transfers);
  // Writes the items of the outputs, and never the gaps between them.
  void download(HostTransfers& transfers);

 private:
  struct Copy {
    Column source;
    std::shared_ptr<Storage> storage;
    bool is_read = false;

    [[nodiscard]] bool needs_upload() const { return is_read && source.length != 0; }
  };
  struct Output {
    Column target;
    std::shared_ptr<Storage> storage;
  };

  Copy& copy_of(const Column& column);
  [[nodiscard]] HostValues landing_of(const Column& target) const;

  std::vector<Copy> copies_;
  std::vector<Output> outputs_;
  std::unique_ptr<std::byte[]> buffer_;  // where an output with a path lands whole, since its items come in any order
};

}  // namespace gpuprim
