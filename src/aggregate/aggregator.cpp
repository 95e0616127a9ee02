#include "aggregate/aggregator.h"

#include "aggregate/accumulators.h"
#include "column/gather.h"

namespace ovate {
namespace {

class DefinedAggregator final : public Aggregator {
 public:
  explicit DefinedAggregator(AggregatorDefinition definition) : definition_(std::move(definition)) {}

  const std::string& name() const override { return definition_.name; }
  std::vector<std::string> required_fields() const override { return definition_.fields; }
  ColumnType stored_type() const override { return definition_.stored_type; }
  AccumulatorPtr make_accumulator() const override { return definition_.make_accumulator(); }
  Value to_json() const override { return definition_.json; }
  Value combining_json() const override { return definition_.combining_json; }

  ColumnPtr finalize(ColumnPtr stored) const override {
    if (!definition_.finalize) return stored;
    std::vector<Value> answers(row_count(*stored));
    for (std::size_t row = 0; row < answers.size(); ++row) answers[row] = definition_.finalize(value_at(*stored, row));
    const ColumnPtr column = share(column_of(std::move(answers)));
    return definition_.finalizes_to_float ? cast_column(column, {ColumnType::Kind::Float}) : column;
  }

 private:
  AggregatorDefinition definition_;
};

class FilteredAccumulator final : public Accumulator {
 public:
  FilteredAccumulator(AccumulatorPtr inner, std::vector<std::string> fields, FilterPtr filter)
      : inner_(std::move(inner)), fields_(std::move(fields)), filter_(std::move(filter)) {}

  void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) override {
    const Buffer<std::uint32_t> passing = filter_->passing_rows(rows);
    if (passing.size() == rows.rows) return inner_->add(rows, groups, report);
    Batch inputs{.rows = rows.rows};
    for (const std::string& field : fields_) inputs.set(field, rows[field]);
    const Buffer<std::uint32_t> passing_groups = gather(groups, passing);

    const std::size_t reported = report != nullptr ? report->bad_values.size() : 0;
    inner_->add(take(inputs, passing), passing_groups, report);
    if (report == nullptr) return;
    for (BadValue& bad : std::span(report->bad_values).subspan(reported)) bad.row = passing[bad.row];
  }

  void grow(std::size_t groups) override { inner_->grow(groups); }
  void reserve(std::size_t groups) override { inner_->reserve(groups); }
  void merge(const Column& partial, std::span<const std::uint32_t> groups) override { inner_->merge(partial, groups); }
  Column finish() override { return inner_->finish(); }
  std::size_t allocated_bytes() const override { return inner_->allocated_bytes(); }
  void allow_overflow() override { inner_->allow_overflow(); }

 private:
  AccumulatorPtr inner_;
  std::vector<std::string> fields_;
  FilterPtr filter_;
};

}  // namespace

AggregatorPtr make_aggregator(AggregatorDefinition definition) {
  return std::make_shared<DefinedAggregator>(std::move(definition));
}

AccumulatorPtr make_filtered_accumulator(AccumulatorPtr inner, std::vector<std::string> fields, FilterPtr filter) {
  return std::make_unique<FilteredAccumulator>(std::move(inner), std::move(fields), std::move(filter));
}

}  // namespace ovate
