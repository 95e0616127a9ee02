#pragma once

#include <mutex>
#include <optional>

namespace ovate::encoding {

/// A value that the first thread to need it makes. If that throws, the next one tries again.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace ovate::encoding
