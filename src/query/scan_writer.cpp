#include "query/scan_writer.h"

#include <algorithm>

#include "base/json.h"
#include "base/parallel.h"

namespace ovate {
namespace {

constexpr std::size_t kShareRows = 4096;
constexpr std::size_t kSharesPerThread = 4;
constexpr std::size_t kPartsHeld = 16;

}  // namespace

ScanLayout::ScanLayout(const ScanQuery& query, const QueryPlan& plan, const SegmentReader& segment,
                       const std::string& id)
    : columns(query.columns) {
  if (columns.empty()) {
    columns = listed_columns(segment);
    for (const VirtualColumn& column : plan.virtual_columns) {
      if (segment.find(column.name) == nullptr) columns.push_back(column.name);
    }
  }
  const TypeLookup stored = [&](const std::string& name) {
    const ColumnReader* column = segment.find(name);
    return column != nullptr ? std::optional(column->info().type) : std::nullopt;
  };
  Value signature = Value::array();
  for (const std::string& name : columns) {
    const auto type = plan.type_of(name, stored);
    signature.push_back(Value::object({{"name", name}, {"type", type ? Value(type->signature()) : Value()}}));
  }
  // In time order, a batch mixes the rows of several segments.
  const Value segment_id = query.order == ScanQuery::Order::None ? Value(id) : Value();
  opening = text(R"({{"segmentId":{},"columns":{},"events":[)", to_json(segment_id), to_json(columns));
  closing = text(R"(],"rowSignature":{}}})", to_json(signature));
}

ScanWriter::ScanWriter(const ScanQuery& query, const Execution& run, const AnswerSink& sink)
    : query_(query), run_(run), sink_(sink), to_skip_(query.offset), to_write_(query.limit) {}

std::shared_ptr<const JsonRows> ScanWriter::prepare(const Batch& batch, const ScanLayout& layout) const {
  return std::make_shared<JsonRows>(batch, layout.columns,
                                    query_.compact ? JsonRows::Shape::Array : JsonRows::Shape::Object);
}

std::string ScanWriter::text_before_row(const ScanLayoutPtr& layout) {
  const bool goes_on =
      open_batch_ && rows_in_batch_ < query_.batch_size &&
      (open_batch_ == layout || (open_batch_->opening == layout->opening && open_batch_->closing == layout->closing));
  if (goes_on) return ",";
  std::string before = (open_batch_ ? open_batch_->closing + ',' : "[") + layout->opening;
  open_batch_ = layout;
  rows_in_batch_ = 0;
  return before;
}

void ScanWriter::add(const ScanLayoutPtr& layout, const std::shared_ptr<const JsonRows>& rows, std::size_t begin,
                     std::size_t end) {
  const std::size_t skipped = std::min(to_skip_, end - begin);
  to_skip_ -= skipped;
  begin += skipped;
  while (begin < end && to_write_ > 0) {
    if (shares_.back().rows == kShareRows) {
      if (shares_.size() == kSharesPerThread * run_.job.resources.threads) flush("");
      shares_.emplace_back();
    }
    Share& share = shares_.back();
    std::string before = text_before_row(layout);
    const auto count = std::min({end - begin, to_write_, query_.batch_size - rows_in_batch_, kShareRows - share.rows});
    share.stretches.push_back({std::move(before), rows, begin, begin + count});
    share.rows += count;
    rows_in_batch_ += count;
    to_write_ -= count;
    begin += count;
  }
}

void ScanWriter::flush(std::string_view ending) {
  texts_.resize(shares_.size());
  parallel_for(shares_.size(), [&](std::size_t index) {
    TextBuffer out = std::move(texts_[index]);
    out.clear();
    for (const Stretch& stretch : shares_[index].stretches) {
      out.append(stretch.before);
      for (std::size_t row = stretch.begin; row < stretch.end; ++row) {
        if (row > stretch.begin) out.push_back(',');
        stretch.rows->append(out, row);
      }
    }
    texts_[index] = std::move(out);
  });
  run_.check();
  texts_.back().append(ending);
  for (const TextBuffer& out : texts_) sink_(view_of(out));
  shares_.clear();
}

void ScanWriter::end_part() {
  if (++parts_ended_ % kPartsHeld != 0 || shares_[0].rows == 0) return;
  flush("");
  shares_.emplace_back();
}

void ScanWriter::finish() { flush(open_batch_ ? open_batch_->closing + ']' : "[]"); }

}  // namespace ovate
