#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "aggregate/accumulators.h"
#include "base/json.h"
#include "base/parallel.h"
#include "ingest/ingest.h"
#include "segment/segment_reader.h"

namespace ovate {

/// Of the longs in the field v.
inline AggregatorPtr fold(const std::string& name, Fold how) {
  const auto make = [=] { return make_fold_accumulator(how, ColumnType::Kind::Long, {.name = name, .field = "v"}); };
  const Value json = Value::object({{"type", "longSum"}, {"name", name}, {"fieldName", name}});
  return make_aggregator({.name = name,
                          .fields = {"v"},
                          .stored_type = {ColumnType::Kind::Long},
                          .make_accumulator = make,
                          .json = json,
                          .combining_json = json});
}

/// Rows given as objects, in morsels of two batches.
class RowsInput : public Input {
 public:
  RowsInput(const std::vector<Value>& rows, std::size_t batch_rows) : rows_(rows), batch_rows_(batch_rows) {}

  std::uint64_t total_bytes() const override { return rows_.size(); }

  std::unique_ptr<Morsel> next_morsel() override {
    const std::size_t begin = next_.fetch_add(2 * batch_rows_);
    return begin < rows_.size() ? std::make_unique<Rows>(*this, begin) : nullptr;
  }

 private:
  class Rows : public Morsel {
   public:
    Rows(const RowsInput& input, std::size_t begin)
        : input_(input), next_(begin), end_(std::min(begin + 2 * input.batch_rows_, input.rows_.size())) {
      position = begin;
    }

    std::optional<InputBatch> next() override {
      if (next_ == end_) return std::nullopt;
      first_ = std::exchange(next_, std::min(next_ + input_.batch_rows_, end_));
      const auto rows = std::span(input_.rows_).subspan(first_, next_ - first_);
      Batch batch{.rows = rows.size()};
      for (const Value& row : rows) {
        for (const auto& [name, unused] : row.as_object()) {
          if (batch.find(name)) continue;
          std::vector<Value> values;
          for (const Value& each : rows) values.push_back(each[name]);
          batch.set(name, share(column_of(std::move(values))));
        }
      }
      return InputBatch{std::move(batch)};
    }

    RowOrigin origin(std::size_t row) override {
      return {"rows", first_ + row + 1, to_json(input_.rows_[first_ + row])};
    }

   private:
    const RowsInput& input_;
    std::size_t first_ = 0;
    std::size_t next_;
    std::size_t end_;
  };

  const std::vector<Value>& rows_;
  std::size_t batch_rows_;
  std::atomic<std::size_t> next_{0};
};

/// Keeps segments in memory. A record's load spec is its number here.
class MemorySink : public SegmentSink {
 public:
  std::unique_ptr<SegmentUpload> begin(Interval chunk) override { return std::make_unique<Upload>(*this, chunk); }
  void flush() override {}

  /// A segment's rows as objects, without their nulls.
  std::vector<Value> rows_of(const SegmentRecord& record) const {
    std::vector<SegmentFile> files;
    for (const auto& [name, bytes] : segments_[record.load_spec.as_long()]) files.push_back({name, bytes});
    const SegmentReader reader(std::move(files), "test");
    std::vector<Value> rows(reader.rows(), Value::object());
    for (const ColumnInfo& info : reader.columns()) {
      const Column column = reader.find(info.name)->read(0, rows.size());
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (Value value = value_at(column, row); !value.is_null()) rows[row].set(info.name, std::move(value));
      }
    }
    return rows;
  }

 private:
  using Files = std::map<std::string, std::string>;

  class Upload : public SegmentUpload {
   public:
    Upload(MemorySink& sink, Interval chunk) : sink_(sink), chunk_(chunk) {}
    void append(const std::string& name, std::span<const char> bytes) override {
      const std::scoped_lock lock(sink_.mutex_);
      files_[name].append(bytes.begin(), bytes.end());
    }
    SegmentRecord finish() override {
      const std::scoped_lock lock(sink_.mutex_);
      sink_.segments_.push_back(std::move(files_));
      return {.interval = chunk_, .load_spec = sink_.segments_.size() - 1};
    }

   private:
    MemorySink& sink_;
    Interval chunk_;
    Files files_;
  };

  std::mutex mutex_;
  std::vector<Files> segments_;
};

/// One run of the engine, from rows in memory to segments in memory.
struct MemoryPipeline {
  DataSchema schema{.timestamp = {.column = "t", .parser = TimeParser("millis")}};
  TuningConfig tuning;
  Resources resources;
  std::size_t batch_rows = 100;
  std::vector<Interval> existing_chunks;
  MemorySink sink;
  RowCounts counts;
  std::vector<BadRow> bad_rows;

  std::vector<SegmentRecord> run(const std::vector<Value>& rows) {
    RowsInput input(rows, batch_rows);
    Job job(resources);
    const IngestRequest request{schema, tuning, existing_chunks, [&](const BadRow& row) { bad_rows.push_back(row); }};
    std::vector<SegmentRecord> records;
    with_threads(resources.threads, [&] { records = ingest(request, input, sink, counts, job); });
    return records;
  }
};

}  // namespace ovate
