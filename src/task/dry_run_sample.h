#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "deep_storage/segment_sink.h"
#include "input/input.h"
#include "segment/segment_reader.h"

namespace ovate {

/// The first batches of an input: at least `enough_rows`, or all. Its morsels must be read one after another.
class SampleInput final : public Input {
 public:
  SampleInput(std::unique_ptr<Input> input, std::size_t enough_rows)
      : input_(std::move(input)), enough_rows_(enough_rows) {}

  std::unique_ptr<Morsel> next_morsel() override;
  std::uint64_t total_bytes() const override { return 0; }

  /// Once it has been read: whether nothing was left out.
  bool is_whole() const { return is_whole_; }

 private:
  class SampleMorsel;

  std::unique_ptr<Input> input_;
  std::size_t enough_rows_;
  std::size_t rows_ = 0;
  bool is_whole_ = true;
};

/// Keeps segments in memory, to be read back.
class MemorySink final : public SegmentSink {
 public:
  explicit MemorySink(std::string datasource) : datasource_(std::move(datasource)) {}

  std::unique_ptr<SegmentUpload> begin(Interval chunk) override;
  void flush() override {}

  /// For a record that one of its uploads returned.
  SegmentReader open(const SegmentRecord& segment) const;

 private:
  class Upload;

  std::string datasource_;
  std::mutex mutex_;
  std::vector<std::vector<SegmentFile>> segments_;
};

}  // namespace ovate
