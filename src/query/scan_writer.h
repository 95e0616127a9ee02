#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/execution.h"
#include "query/json_rows.h"

namespace ovate {

/// What a scan reads of one segment.
struct ScanLayout {
  ScanLayout(const ScanQuery& query, const QueryPlan& plan, const SegmentReader& segment, const std::string& id);

  std::vector<std::string> columns;
  /// The JSON before and after the events of a batch.
  std::string opening;
  std::string closing;
};

using ScanLayoutPtr = std::shared_ptr<const ScanLayout>;

/// Applies a scan's offset and limit to the rows that it is given, cuts them into Druid's batches, and writes those,
/// several stretches at once.
class ScanWriter {
 public:
  ScanWriter(const ScanQuery& query, const Execution& run, const AnswerSink& sink);

  /// How many more rows it can use.
  std::size_t wanted() const { return to_skip_ + to_write_; }
  std::shared_ptr<const JsonRows> prepare(const Batch& batch, const ScanLayout& layout) const;
  void add(const ScanLayoutPtr& layout, const std::shared_ptr<const JsonRows>& rows, std::size_t begin,
           std::size_t end);
  /// Rows that wait keep their segment open, so even a few are written after some parts.
  void end_part();
  void finish();

 private:
  struct Stretch {
    std::string before;
    std::shared_ptr<const JsonRows> rows;
    std::size_t begin;
    std::size_t end;
  };
  /// The work of one thread.
  struct Share {
    std::vector<Stretch> stretches;
    std::size_t rows = 0;
  };

  std::string text_before_row(const ScanLayoutPtr& layout);
  void flush(std::string_view ending);

  const ScanQuery& query_;
  const Execution& run_;
  const AnswerSink& sink_;
  std::size_t to_skip_;
  std::size_t to_write_;
  ScanLayoutPtr open_batch_;
  std::size_t rows_in_batch_ = 0;
  std::size_t parts_ended_ = 0;
  std::vector<Share> shares_{1};
  std::vector<TextBuffer> texts_;
};

}  // namespace ovate
