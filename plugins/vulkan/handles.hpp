// Owns the streams and events of a device. The library does not destroy those of one that it has released.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

namespace gpuprim::vulkan {

// Any thread may use it.
class Handles {
 public:
  template <class Object, class... Arguments>
  Object* make(Arguments&&... arguments) {
    const auto object = std::make_shared<Object>(std::forward<Arguments>(arguments)...);
    const std::lock_guard lock(mutex_);
    objects_.emplace(object.get(), object);
    return object.get();
  }

  void destroy(void* object) {
    const std::lock_guard lock(mutex_);
    objects_.erase(object);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<void*, std::shared_ptr<void>> objects_;
};

}  // namespace gpuprim::vulkan
