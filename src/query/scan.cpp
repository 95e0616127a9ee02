#include <algorithm>

#include "base/parallel.h"
#include "column/gather.h"
#include "query/scan_writer.h"

namespace ovate {
namespace {

struct ScannedPart {
  ScannedPart(const ScanQuery& query, const Execution& run, const SegmentPart& part)
      : reader(run.open(part)),
        layout(std::make_shared<ScanLayout>(query, run.plan, reader->segment(), part.segment->id())) {}

  PartReaderPtr reader;
  ScanLayoutPtr layout;
};

void scan_part(const ScannedPart& part, const Execution& run, ScanWriter& writer) {
  const std::size_t morsels = part.reader->morsel_count();
  for (std::size_t first = 0; first < morsels && writer.wanted() > 0;) {
    const std::size_t at_once = first == 0 && writer.wanted() <= kAlignedRows ? 1 : run.job.resources.threads;
    std::vector<Batch> batches(std::min(morsels - first, at_once));
    parallel_for(batches.size(), [&](std::size_t index) {
      run.check();
      batches[index] = part.reader->scan(first + index, part.layout->columns, writer.wanted());
    });
    for (const Batch& batch : batches) writer.add(part.layout, writer.prepare(batch, *part.layout), 0, batch.rows);
    first += batches.size();
  }
}

/// Walks through one part in a scan's order.
class TimeCursor {
 public:
  TimeCursor(ScannedPart part, bool descending) : part_(std::move(part)), descending_(descending) {
    if (!part_.reader->segment().is_sorted_by_time()) {
      refuse("a scan cannot be ordered by time, because segment {} is not", part_.reader->segment().name());
    }
  }

  /// Whether there is a next row.
  bool advance(const Execution& run, const ScanWriter& writer) {
    const std::size_t morsels = part_.reader->morsel_count();
    for (; row_ == keys_.size() && morsels_read_ < morsels; ++morsels_read_) {
      run.check();
      Batch batch = descending_ ? reversed(part_.reader->scan(morsels - 1 - morsels_read_, part_.layout->columns))
                                : part_.reader->scan(morsels_read_, part_.layout->columns, writer.wanted());
      if (batch.rows == 0) continue;
      rows_ = writer.prepare(batch, *part_.layout);
      keys_ = std::get<LongColumn>(*batch[kTimeColumn]).values;
      if (descending_) std::ranges::transform(keys_, keys_.begin(), std::negate());
      row_ = 0;
    }
    return row_ < keys_.size();
  }

  /// Ascends in either order.
  std::int64_t key() const { return keys_[row_]; }

  void write_through(std::int64_t last_key, ScanWriter& writer) {
    const auto end = static_cast<std::size_t>(std::upper_bound(&keys_[row_], keys_.end(), last_key) - keys_.begin());
    writer.add(part_.layout, rows_, std::exchange(row_, end), end);
  }

 private:
  static Batch reversed(const Batch& batch) {
    Buffer<std::uint32_t> rows = row_numbers(batch.rows);
    std::ranges::reverse(rows);
    return take(batch, rows);
  }

  ScannedPart part_;
  bool descending_;
  std::size_t morsels_read_ = 0;
  std::shared_ptr<const JsonRows> rows_;
  Buffer<std::int64_t> keys_;
  std::size_t row_ = 0;
};

void merge_by_time(std::span<const SegmentPart> parts, const ScanQuery& query, const Execution& run,
                   ScanWriter& writer) {
  std::vector<std::unique_ptr<TimeCursor>> heap;
  for (const SegmentPart& part : parts) {
    heap.push_back(
        std::make_unique<TimeCursor>(ScannedPart(query, run, part), query.order == ScanQuery::Order::Descending));
    if (!heap.back()->advance(run, writer)) heap.pop_back();
  }
  const auto later = [](const auto& left, const auto& right) { return left->key() > right->key(); };
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    TimeCursor& first = *heap.back();
    first.write_through(heap.size() > 1 ? heap.front()->key() : std::numeric_limits<std::int64_t>::max(), writer);
    if (writer.wanted() == 0) return;
    first.advance(run, writer) ? void(std::ranges::push_heap(heap, later)) : heap.pop_back();
  }
}

/// Runs of parts that overlap in time, oldest first.
std::vector<std::span<const SegmentPart>> overlapping_runs(std::span<const SegmentPart> parts) {
  std::vector<std::span<const SegmentPart>> runs;
  while (!parts.empty()) {
    std::size_t count = 1;
    for (Instant end = parts[0].interval.end; count < parts.size() && parts[count].interval.start < end; ++count) {
      end = std::max(end, parts[count].interval.end);
    }
    runs.push_back(parts.first(count));
    parts = parts.subspan(count);
  }
  return runs;
}

}  // namespace

void answer(const ScanQuery& query, const Execution& run, const AnswerSink& sink) {
  ScanWriter writer(query, run, sink);
  if (query.order == ScanQuery::Order::None) {
    for (const SegmentPart& part : run.parts) {
      if (writer.wanted() > 0) scan_part(ScannedPart(query, run, part), run, writer);
      writer.end_part();
    }
  } else {
    auto runs = overlapping_runs(run.parts);
    if (query.order == ScanQuery::Order::Descending) std::ranges::reverse(runs);
    for (const auto parts : runs) {
      if (writer.wanted() > 0) merge_by_time(parts, query, run, writer);
      writer.end_part();
    }
  }
  writer.finish();
}

}  // namespace ovate
