#include "expression/filter.h"

#include "column/convert.h"
#include "expression/coercion.h"
#include "expression/field_names.h"
#include "expression/filters.h"

namespace ovate {
namespace {

template <class Change>
Buffer<Truth> changed(Buffer<Truth> verdicts, Change change) {
  std::ranges::transform(verdicts, verdicts.begin(), change);
  return verdicts;
}

class LogicalFilter final : public Filter {
 public:
  LogicalFilter(Shape shape, std::vector<FilterPtr> children) : shape_(shape), children_(std::move(children)) {}

  Buffer<Truth> evaluate(const Batch& batch) const override {
    if (shape_ == Shape::Not) {
      return changed(children_[0]->evaluate(batch), [](Truth truth) { return Truth(2 - static_cast<int>(truth)); });
    }
    Buffer<Truth> verdicts(batch.rows, truth_of(shape_ == Shape::And));
    for (const FilterPtr& child : children_) {
      std::ranges::transform(
          verdicts, child->evaluate(batch), verdicts.begin(),
          [all = shape_ == Shape::And](Truth x, Truth y) { return all ? std::min(x, y) : std::max(x, y); });
    }
    return verdicts;
  }

  std::vector<std::string> required_fields() const override {
    std::vector<std::string> fields;
    for (const FilterPtr& child : children_) add_fields(fields, child->required_fields());
    return fields;
  }

  /// A constant is a leaf, so that those who walk the shapes always find children.
  Shape shape() const override { return children_.empty() ? Shape::Leaf : shape_; }
  std::span<const FilterPtr> children() const override { return children_; }

 private:
  Shape shape_;
  std::vector<FilterPtr> children_;
};

class VerdictFilter final : public Filter {
 public:
  VerdictFilter(FilterPtr inner, Truth verdict) : inner_(std::move(inner)), verdict_(verdict) {}

  Buffer<Truth> evaluate(const Batch& batch) const override {
    return changed(inner_->evaluate(batch), [wanted = verdict_](Truth truth) { return truth_of(truth == wanted); });
  }
  std::vector<std::string> required_fields() const override { return inner_->required_fields(); }
  const std::string* column() const override { return verdict_ == Truth::True ? inner_->column() : nullptr; }
  std::vector<EntryRange> entries_at_least(const std::shared_ptr<const StringTable>& sorted,
                                           Truth /*least*/) const override {
    return inner_->entries_at_least(sorted, Truth::True);
  }

 private:
  FilterPtr inner_;
  Truth verdict_;
};

class ColumnFilter final : public Filter {
 public:
  ColumnFilter(ExtractedColumn column, Predicate test) : column_(std::move(column)), test_(std::move(test)) {}

  Buffer<Truth> evaluate(const Batch& batch) const override {
    const ColumnPtr values = column_.read(batch);
    Buffer<Truth> verdicts = test_.evaluate(*values);
    const auto* strings = std::get_if<StringColumn>(values.get());
    if (!column_.extraction || !strings->is_multi_value()) return verdicts;
    // As in the indexes, a row with no value is a row of null, which the function may replace.
    const auto replacement = (*column_.extraction)(Value());
    for (std::size_t row = 0; replacement && row < verdicts.size(); ++row) {
      if (strings->ids_of(row).empty()) verdicts[row] = test_(*replacement);
    }
    return verdicts;
  }
  std::vector<std::string> required_fields() const override { return {column_.name}; }
  const std::string* column() const override { return &column_.name; }
  std::vector<EntryRange> entries_at_least(const std::shared_ptr<const StringTable>& sorted,
                                           Truth least) const override {
    if (!test_.search || column_.extraction) return Filter::entries_at_least(sorted, least);
    return test_.entries_at_least(*sorted, least);
  }

 private:
  ExtractedColumn column_;
  Predicate test_;
};

class ExpressionFilter final : public Filter {
 public:
  explicit ExpressionFilter(ExpressionPtr expression)
      : expression_(std::move(expression)),
        truth_(test_range({.lower = 0, .lower_open = true}, ColumnType::Kind::Long)) {
    truth_.on_string = [](std::string_view text) { return is_true(text); };
    truth_.on_container = nullptr;
  }

  Buffer<Truth> evaluate(const Batch& batch) const override { return truth_.evaluate(*expression_->evaluate(batch)); }
  std::vector<std::string> required_fields() const override { return expression_->required_fields(); }
  const std::string* column() const override {
    const std::vector<std::string>& fields = expression_->required_fields();
    return fields.size() == 1 && !expression_->takes_arrays() ? fields.data() : nullptr;
  }

 private:
  ExpressionPtr expression_;
  Predicate truth_;
};

bool have_common_value(const StringColumn& left, const StringColumn& right, std::size_t row) {
  const auto any_entry = [row](const StringColumn& strings, const auto& holds) {
    const auto ids = strings.ids_of(row);
    if (ids.empty()) return holds(std::string_view());
    return std::ranges::any_of(ids, [&](std::uint32_t id) { return holds(strings.table->entries[id]); });
  };
  return any_entry(left, [&](std::string_view x) {
    return any_entry(right, [&](std::string_view y) { return x == y && is_null(x) == is_null(y); });
  });
}

class ComparisonFilter final : public Filter {
 public:
  explicit ComparisonFilter(std::vector<ExtractedColumn> columns) : columns_(std::move(columns)) {}

  Buffer<Truth> evaluate(const Batch& batch) const override {
    Buffer<Truth> verdicts(batch.rows, Truth::True);
    std::vector<ColumnPtr> earlier;
    for (const ExtractedColumn& column : columns_) {
      ColumnPtr strings = to_strings(column.read(batch));
      for (const ColumnPtr& other : earlier) {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          if (!have_common_value(std::get<StringColumn>(*strings), std::get<StringColumn>(*other), row))
            verdicts[row] = Truth::False;
        }
      }
      earlier.push_back(std::move(strings));
    }
    return verdicts;
  }

  std::vector<std::string> required_fields() const override {
    std::vector<std::string> fields;
    for (const ExtractedColumn& column : columns_) add_fields(fields, {&column.name, 1});
    return fields;
  }

 private:
  std::vector<ExtractedColumn> columns_;
};

}  // namespace

Buffer<std::uint32_t> Filter::passing_rows(const Batch& batch) const {
  const Buffer<Truth> verdicts = evaluate(batch);
  Buffer<std::uint32_t> rows(verdicts.size());
  std::uint32_t* next = rows.data();
  for (std::uint32_t row = 0; const Truth verdict : verdicts) {
    *next = row++;
    next += static_cast<int>(verdict == Truth::True);
  }
  rows.resize(next - rows.data());
  return rows;
}

std::vector<EntryRange> Filter::entries_at_least(const std::shared_ptr<const StringTable>& sorted, Truth least) const {
  const Batch entries{sorted->entries.size(), {{*column(), share(StringColumn::of_entries(sorted))}}};
  std::vector<EntryRange> ranges;
  for (std::uint32_t id = 0; const Truth verdict : evaluate(entries)) {
    if (verdict >= least) append_entries(ranges, {id, id + 1});
    ++id;
  }
  return ranges;
}

FilterPtr make_logical_filter(Filter::Shape shape, std::vector<FilterPtr> children) {
  return std::make_shared<LogicalFilter>(shape, std::move(children));
}

FilterPtr make_verdict_filter(FilterPtr inner, Truth verdict) {
  return std::make_shared<VerdictFilter>(std::move(inner), verdict);
}

FilterPtr make_column_filter(ExtractedColumn column, Predicate test) {
  return std::make_shared<ColumnFilter>(std::move(column), std::move(test));
}

FilterPtr make_expression_filter(ExpressionPtr expression) {
  return std::make_shared<ExpressionFilter>(std::move(expression));
}

FilterPtr make_comparison_filter(std::vector<ExtractedColumn> columns) {
  return std::make_shared<ComparisonFilter>(std::move(columns));
}

}  // namespace ovate
