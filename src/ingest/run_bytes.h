#pragma once

#include <memory>
#include <vector>

#include "base/arena.h"
#include "ingest/spill_file.h"
#include "segment/index_spec.h"

namespace ovate {

/// The bytes of a run, in memory until they are spilled.
class RunBytes {
 public:
  RunBytes() = default;
  explicit RunBytes(Buffer<char> bytes) : memory_(std::move(bytes)), size_(memory_.size()) {}

  std::size_t size() const { return size_; }
  /// Moves the bytes to the file, and returns how many they are there.
  std::size_t spill(std::shared_ptr<SpillFile> file, Compression compression);
  /// The bytes where they lie in memory, or else read into `scratch`. Padded as a Buffer is. Thread-safe.
  const char* read(std::size_t offset, std::size_t size, Arena& scratch) const;

  /// Released when the run is, for whoever counts the memory in use.
  std::shared_ptr<void> reservation;

 private:
  Buffer<char> memory_;
  std::size_t size_ = 0;
  std::shared_ptr<SpillFile> file_;
  std::uint64_t file_offset_ = 0;
  Compression compression_ = Compression::None;
  /// Where each compressed block starts, from file_offset_, and where the last one ends. Empty if uncompressed.
  std::vector<std::size_t> block_offsets_;
};

}  // namespace ovate
