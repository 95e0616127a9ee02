#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace ovate {

/// Lets work start only while the memory that it expects to need is free. Work that needs more than all runs alone.
class MemoryGate {
 public:
  explicit MemoryGate(std::size_t bytes) : capacity_(bytes) {}

  std::size_t capacity() const { return capacity_; }

  /// Holds some of the memory for as long as it lives.
  class Pass {
   public:
    Pass(MemoryGate& gate, std::size_t bytes) : gate_(gate), bytes_(bytes) {
      std::unique_lock lock(gate.mutex_);
      gate.freed_.wait(lock, [&] { return gate.used_ == 0 || gate.used_ + bytes <= gate.capacity_; });
      gate.used_ += bytes;
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      const std::scoped_lock lock(gate_.mutex_);
      gate_.used_ -= bytes_;
      gate_.freed_.notify_all();
    }

   private:
    MemoryGate& gate_;
    std::size_t bytes_;
  };

 private:
  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t used_ = 0;
};

}  // namespace ovate
