// A vector that holds its first elements in itself, for the many short lists that every call builds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace gpuprim {

// Unlike in a std::vector, a move of it may move the elements.
template <class Element, size_t local_capacity>
class SmallVector {
 public:
  // Not defaulted, so that `{}` does not zero the unused room.
  SmallVector() noexcept {}
  SmallVector(size_t count, const Element& element) {
    std::uninitialized_fill_n(room_for(count), count, element);
    size_ = count;
  }
  SmallVector(const SmallVector& other) { append(other.data_, other.size_); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { clear(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    clear();
    append(other.data_, other.size_);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    clear();
    take(other);
    return *this;
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const Element* data() const { return data_; }
  [[nodiscard]] const Element* begin() const { return data_; }
  [[nodiscard]] const Element* end() const { return data_ + size_; }
  Element* data() { return data_; }
  Element* begin() { return data_; }
  Element* end() { return data_ + size_; }
  const Element& operator[](size_t index) const { return data_[index]; }
  Element& operator[](size_t index) { return data_[index]; }
  Element& back() { return data_[size_ - 1]; }

  // What is added must not be of this vector.
  template <class... Arguments>
  Element& emplace_back(Arguments&&... arguments) {
    Element* added = std::construct_at(room_for(1), std::forward<Arguments>(arguments)...);
    ++size_;
    return *added;
  }
  void push_back(const Element& element) { emplace_back(element); }
  void push_back(Element&& element) { emplace_back(std::move(element)); }
  void append(const Element* elements, size_t count) {
    std::uninitialized_copy_n(elements, count, room_for(count));
    size_ += count;
  }
  // Adds `count` elements that the caller must set, and gives the first.
  Element* extend(size_t count)
    requires std::is_trivial_v<Element>
  {
    Element* first = room_for(count);
    size_ += count;
    return first;
  }

  void pop_back() { truncate(size_ - 1); }
  void clear() { truncate(0); }
  void truncate(size_t size) {
    std::destroy(data_ + size, end());
    size_ = size;
  }

 private:
  static_assert(std::is_nothrow_move_constructible_v<Element> && alignof(Element) <= alignof(std::max_align_t));

  Element* local() { return reinterpret_cast<Element*>(local_); }

  Element* room_for(size_t more) {
    if (more > capacity_ - size_) [[unlikely]]
      grow(more);
    return end();
  }

  [[gnu::noinline]] void grow(size_t more) {
    const size_t capacity = std::max(size_ + more, 2 * capacity_);
    auto heap = std::make_unique_for_overwrite<std::byte[]>(capacity * sizeof(Element));
    auto* moved = reinterpret_cast<Element*>(heap.get());
    std::uninitialized_move_n(data_, size_, moved);
    std::destroy_n(data_, size_);
    heap_ = std::move(heap);
    data_ = moved;
    capacity_ = capacity;
  }

  // Into an empty vector, and leaves `other` empty.
  void take(SmallVector& other) noexcept {
    size_ = other.size_;
    if (!other.heap_) {
      if (size_ != 0) std::uninitialized_move_n(other.data_, size_, data_);
      return other.clear();
    }
    heap_ = std::move(other.heap_);
    data_ = std::exchange(other.data_, other.local());
    capacity_ = std::exchange(other.capacity_, local_capacity);
    other.size_ = 0;
  }

  Element* data_ = local();
  size_t size_ = 0;
  size_t capacity_ = local_capacity;
  std::unique_ptr<std::byte[]> heap_;
  alignas(Element) std::byte local_[local_capacity * sizeof(Element)];
};

}  // namespace gpuprim
