#include "task/dry_run_sample.h"

#include <map>

namespace ovate {

class SampleInput::SampleMorsel final : public Morsel {
 public:
  SampleMorsel(std::unique_ptr<Morsel> rows, SampleInput& sample) : rows_(std::move(rows)), sample_(sample) {
    position = rows_->position;
  }

  std::optional<InputBatch> next() override {
    std::optional<InputBatch> batch = rows_->next();
    if (!batch) return batch;
    const std::size_t rows = batch->rows.rows + batch->unparseable.size();
    sample_.is_whole_ = sample_.rows_ < sample_.enough_rows_ || rows == 0;
    sample_.rows_ += rows;
    return sample_.is_whole_ ? std::move(batch) : std::nullopt;
  }

  RowOrigin origin(std::size_t row) override { return rows_->origin(row); }

 private:
  std::unique_ptr<Morsel> rows_;
  SampleInput& sample_;
};

std::unique_ptr<Morsel> SampleInput::next_morsel() {
  std::unique_ptr<Morsel> rows = is_whole_ ? input_->next_morsel() : nullptr;
  return rows ? std::make_unique<SampleMorsel>(std::move(rows), *this) : nullptr;
}

class MemorySink::Upload final : public SegmentUpload {
 public:
  Upload(MemorySink& sink, Interval chunk) : sink_(sink), chunk_(chunk) {}

  void append(const std::string& file_name, std::span<const char> bytes) override {
    const std::scoped_lock lock(mutex_);
    files_[file_name].append(bytes);
  }

  SegmentRecord finish() override {
    SegmentRecord record{.datasource = sink_.datasource_, .interval = chunk_};
    std::vector<SegmentFile> files;
    for (auto& [name, bytes] : files_) {
      const auto kept = std::make_shared<const Buffer<char>>(std::move(bytes));
      files.push_back({name, {kept->data(), kept->size()}, kept});
      record.bytes += std::ssize(*kept);
    }
    const std::scoped_lock lock(sink_.mutex_);
    record.load_spec = Value::object({{"type", "memory"}, {"number", sink_.segments_.size()}});
    sink_.segments_.push_back(std::move(files));
    return record;
  }

 private:
  MemorySink& sink_;
  Interval chunk_;
  std::mutex mutex_;
  std::map<std::string, Buffer<char>> files_;
};

std::unique_ptr<SegmentUpload> MemorySink::begin(Interval chunk) { return std::make_unique<Upload>(*this, chunk); }

SegmentReader MemorySink::open(const SegmentRecord& segment) const {
  return {segments_.at(segment.load_spec["number"].as_long()), "the sample"};
}

}  // namespace ovate
