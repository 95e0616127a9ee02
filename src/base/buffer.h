#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

namespace ovate {

/// Bytes that may be read, though not used, past the end of any allocated Buffer. simdjson needs as many.
inline constexpr std::size_t kBufferPadding = 64;

void* allocate_buffer(std::size_t bytes);
void free_buffer(void* memory);
/// Hands freed buffers back to the system now, where a memory budget is tight.
void release_free_memory();

/// A vector for bulk data. Unlike std::vector it leaves new elements uninitialized, is padded for vector loads, and
/// comes from mimalloc even where the host process, such as Python, keeps its own malloc.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(std::size_t size, T value) { resize(size, value); }
  explicit Buffer(std::span<const T> values) { append(values); }
  Buffer(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
  Buffer(const Buffer& other) { append(other); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { free_buffer(data_); }

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  std::size_t allocated_bytes() const { return capacity_ * sizeof(T); }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) reallocate(capacity);
  }
  void resize(std::size_t size) {
    if (size > capacity_) reallocate(std::max(size, 2 * capacity_));
    size_ = size;
  }
  void resize(std::size_t size, T value) {
    const std::size_t old_size = std::min(size_, size);
    resize(size);
    std::fill(begin() + old_size, end(), value);
  }
  /// Adds `count` uninitialized elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]]
      reallocate(std::max<std::size_t>(8, 2 * capacity_));
    data_[size_++] = value;
  }
  /// `values` must not lie in this buffer.
  void append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(extend(values.size()), values.data(), values.size_bytes());
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  bool operator==(const Buffer& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  [[gnu::noinline]] void reallocate(std::size_t capacity) {
    T* grown = static_cast<T*>(allocate_buffer(capacity * sizeof(T)));
    if (size_ > 0) std::memcpy(grown, data_, size_ * sizeof(T));
    free_buffer(std::exchange(data_, grown));
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace ovate
