#include "input/segment_input.h"

#include <condition_variable>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "expression/filter.h"
#include "segment/segment_reader.h"

namespace ovate {
namespace {

constexpr std::size_t kMorselRows = 2 * kAlignedRows;
constexpr std::size_t kBatchRows = kAlignedRows / 4;

struct OpenPart {
  SegmentPart part;
  std::shared_ptr<const SegmentReader> reader;
  std::vector<std::string> columns;
  std::shared_ptr<const Filter> filter;
  /// The spec's time column, if the segment lacks it. The rows' own time stands in.
  std::optional<std::string> missing_time_column;

  /// Shares the segment's size out among its rows.
  std::uint64_t bytes_before(std::size_t row) const {
    return static_cast<std::uint64_t>(static_cast<double>(row) / static_cast<double>(reader->rows()) *
                                      static_cast<double>(part.segment->bytes));
  }
};

std::vector<std::string> selected_columns(const SegmentReader& reader, const FieldSelection& fields) {
  std::vector<std::string> columns;
  for (const ColumnInfo& column : reader.columns()) {
    const bool is_nested = column.type.kind == ColumnType::Kind::Json;
    const bool is_discovered = fields.discover && column.type.kind != ColumnType::Kind::Complex &&
                               (fields.discover_nested || !is_nested) && column.name != kTimeColumn &&
                               std::ranges::count(fields.excluded, column.name) == 0;
    if (is_discovered || std::ranges::count(fields.named, column.name) > 0) columns.push_back(column.name);
  }
  return columns;
}

class SegmentMorsel final : public Morsel {
 public:
  SegmentMorsel(std::shared_ptr<const OpenPart> open, std::size_t begin, std::size_t end)
      : open_(std::move(open)), next_(begin), end_(end) {}

  std::optional<InputBatch> next() override {
    if (next_ == end_) return std::nullopt;
    begin_ = next_;
    next_ = std::min(end_, begin_ + kBatchRows);
    choose_rows();
    InputBatch batch{.bytes = open_->bytes_before(next_) - open_->bytes_before(begin_)};
    if (chosen_.empty()) return batch;
    batch.rows = open_->reader->read(open_->columns, begin_, next_);
    if (open_->missing_time_column) {
      LongColumn times = read_times();
      times.is_time = true;
      batch.rows.set(*open_->missing_time_column, share(std::move(times)));
    }
    if (chosen_.size() < batch.rows.rows) batch.rows = take(batch.rows, chosen_);
    return batch;
  }

  RowOrigin origin(std::size_t row) override {
    const std::size_t stored_row = begin_ + chosen_[row];
    Value fields = Value::object();
    for (const ColumnInfo& column : open_->reader->columns()) {
      fields.set(column.name, value_at(open_->reader->find(column.name)->read(stored_row, stored_row + 1), 0));
    }
    return {open_->reader->name(), stored_row + 1, to_json(fields)};
  }

 private:
  LongColumn read_times() const { return std::get<LongColumn>(open_->reader->find(kTimeColumn)->read(begin_, next_)); }

  void choose_rows() {
    if (open_->filter) {
      chosen_ = open_->filter->passing_rows(open_->reader->read(open_->filter->required_fields(), begin_, next_));
    } else {
      chosen_.resize(next_ - begin_);
      std::iota(chosen_.begin(), chosen_.end(), 0);
    }
    if (open_->part.is_whole()) return;
    const LongColumn times = read_times();
    const auto is_hidden = [&](std::uint32_t row) { return !open_->part.interval.contains(times.values[row]); };
    chosen_.resize(std::remove_if(chosen_.begin(), chosen_.end(), is_hidden) - chosen_.begin());
  }

  std::shared_ptr<const OpenPart> open_;
  std::size_t begin_ = 0;
  std::size_t next_;
  std::size_t end_;
  /// The rows of the latest batch, counted from begin_.
  Buffer<std::uint32_t> chosen_;
};

class SegmentInput final : public Input {
 public:
  SegmentInput(std::vector<SegmentPart> parts, std::shared_ptr<const Filter> filter, FieldSelection fields,
               SegmentCache& segments, Job& job)
      : parts_(std::move(parts)),
        filter_(std::move(filter)),
        fields_(std::move(fields)),
        segments_(segments),
        job_(job) {}

  std::unique_ptr<Morsel> next_morsel() override {
    std::unique_lock lock(mutex_);
    while (ready_.empty()) {
      if (next_part_ < parts_.size()) {
        open_next_part(lock);
      } else if (opening_ > 0) {
        opened_.wait(lock);
      } else {
        return nullptr;
      }
    }
    return std::move(ready_.extract(ready_.begin()).mapped());
  }

  std::uint64_t total_bytes() const override {
    std::uint64_t bytes = 0;
    for (const SegmentPart& part : parts_) bytes += part.segment->bytes;
    return bytes;
  }

 private:
  /// Opening may be a download, so other threads go on meanwhile, and open the parts after this one.
  void open_next_part(std::unique_lock<std::mutex>& lock) {
    const std::size_t index = next_part_++;
    ++opening_;
    lock.unlock();
    auto open = std::make_shared<OpenPart>(OpenPart{.part = parts_[index], .filter = filter_});
    std::exception_ptr failure;
    try {
      job_.check_cancelled();
      open->reader = segments_.open_once(*open->part.segment, job_);
      open->columns = selected_columns(*open->reader, fields_);
      if (!fields_.time_is_optional && open->reader->find(fields_.time_column) == nullptr) {
        open->missing_time_column = fields_.time_column;
        job_.note_correction(text("stored rows with no column {} keep their own time; Druid skips them",
                                  quoted_excerpt(fields_.time_column)));
      }
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --opening_;
    opened_.notify_all();
    if (failure) std::rethrow_exception(failure);
    for (std::size_t begin = 0, rows = open->reader->rows(); begin < rows; begin += kMorselRows) {
      auto morsel = std::make_unique<SegmentMorsel>(open, begin, std::min(rows, begin + kMorselRows));
      morsel->position = (index << 16) + begin / kMorselRows;
      ready_.emplace(morsel->position, std::move(morsel));
    }
  }

  const std::vector<SegmentPart> parts_;
  const std::shared_ptr<const Filter> filter_;
  const FieldSelection fields_;
  SegmentCache& segments_;
  Job& job_;
  std::mutex mutex_;
  std::condition_variable opened_;
  std::size_t next_part_ = 0;
  std::size_t opening_ = 0;
  std::map<std::uint64_t, std::unique_ptr<Morsel>> ready_;
};

}  // namespace

std::vector<SegmentPart> parts_to_read(const DruidSource& source, const Timeline& timeline) {
  if (source.interval) return timeline.visible_parts({*source.interval});
  std::unordered_map<std::string, SegmentPtr> by_id;
  for (const SegmentPtr& segment : timeline.segments()) by_id.emplace(segment->id(), segment);
  std::vector<SegmentPart> parts;
  for (const DruidSource::Window& window : source.segments) {
    const auto found = by_id.find(window.segment_id);
    if (found == by_id.end()) fail("the datasource {} has no used segment {}", source.datasource, window.segment_id);
    const SegmentPtr& segment = found->second;
    for (const Interval interval : condense(window.intervals)) {
      if (!segment->is_tombstone() && interval.overlaps(segment->interval))
        parts.push_back({segment, interval.intersect(segment->interval)});
    }
  }
  return parts;
}

std::unique_ptr<Input> open_segment_input(std::vector<SegmentPart> parts, std::shared_ptr<const Filter> filter,
                                          FieldSelection fields, SegmentCache& segments, Job& job) {
  return std::make_unique<SegmentInput>(std::move(parts), std::move(filter), std::move(fields), segments, job);
}

}  // namespace ovate
