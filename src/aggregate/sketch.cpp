#include "aggregate/sketch.h"

#include "base/strings.h"

namespace ovate {

void SketchAccumulator::add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) {
  const ColumnPtr column = rows[source_.field];
  if (!holds_sketches(*column)) return add_values(column, groups, report);
  for (std::uint32_t row = 0; row < groups.size(); ++row) {
    const Value value = value_at(*column, row);
    try {
      merge_value(value, groups[row]);
    } catch (const Error& error) {
      const std::string reason = text("is no {} sketch ({})", kind_.name, error.what());
      if (report == nullptr) fail("a value of the column {} {}", quoted_excerpt(source_.field), reason);
      report->bad_values.push_back({row, source_.field, value, reason});
    }
  }
}

void SketchAccumulator::merge(const Column& partial, std::span<const std::uint32_t> groups) {
  const auto* stored = std::get_if<ValueColumn>(&partial);
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (stored != nullptr) {
      merge_value(stored->values[row], groups[row]);
    } else {
      merge_value(value_at(partial, row), groups[row]);
    }
  }
}

Column SketchAccumulator::finish() {
  ValueColumn stored;
  stored.values.reserve(sketches_.size());
  for (std::unique_ptr<Sketch>& sketch : std::exchange(sketches_, {})) {
    stored.values.push_back(Value::bytes(sketch ? sketch->serialize() : ""));
    sketch.reset();
  }
  sketch_count_ = added_bytes_ = 0;
  return stored;
}

std::size_t SketchAccumulator::allocated_bytes() const {
  return sketches_.capacity() * sizeof(void*) + sketch_count_ * kind_.least_bytes +
         std::min(4 * added_bytes_, sketch_count_ * kind_.most_bytes);
}

void SketchAccumulator::add_values(const ColumnPtr& column, std::span<const std::uint32_t> groups,
                                   ConversionReport* /*report*/) {
  if (const auto* strings = std::get_if<StringColumn>(column.get())) {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      for (const std::uint32_t id : strings->ids_of(row)) {
        const std::string_view entry = strings->table->entries[id];
        if (!is_null(entry)) sketch_of(groups[row]).add_text(entry);
      }
    }
  } else {
    for (std::size_t row = 0; row < groups.size(); ++row) add_value(value_at(*column, row), groups[row]);
  }
}

bool SketchAccumulator::holds_sketches(const Column& column) const {
  const auto* mixed = std::get_if<ValueColumn>(&column);
  return source_.holds_sketches || (mixed != nullptr && std::ranges::any_of(mixed->values, &Value::is_bytes));
}

Sketch& SketchAccumulator::sketch_of(std::uint32_t group) {
  added_bytes_ += sizeof(std::uint64_t);
  if (!sketches_[group]) {
    sketches_[group] = kind_.make();
    ++sketch_count_;
  }
  return *sketches_[group];
}

void SketchAccumulator::merge_value(const Value& value, std::uint32_t group) {
  if (value.is_null() || value.as_string().empty()) return;
  const auto decoded = value.is_bytes() ? std::nullopt : decode_base64(value.as_string());
  if (!value.is_bytes() && !decoded) fail("it is not Base64");
  const std::string& bytes = decoded ? *decoded : value.as_string();
  added_bytes_ += bytes.size();
  guard_sketch(kind_.name, [&] { sketch_of(group).merge(bytes); });
}

void SketchAccumulator::add_value(const Value& value, std::uint32_t group) {
  if (value.is_long()) return sketch_of(group).add_long(value.as_long());
  if (value.is_double()) return sketch_of(group).add_double(value.as_double());
  for (const Value& item : value.is_array() ? std::span(value.as_array()) : std::span(&value, 1)) {
    if (!item.is_null()) sketch_of(group).add_text(java_text(item));
  }
}

}  // namespace ovate
