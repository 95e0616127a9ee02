#include "segment/segment_writer.h"

#include <limits>
#include <map>

#include "base/json.h"
#include "base/strings.h"
#include "segment/columns/automatic_column.h"
#include "segment/columns/complex_column.h"
#include "segment/columns/number_column.h"
#include "segment/columns/string_column.h"
#include "segment/encoding/concise.h"

namespace ovate {
namespace {

using namespace encoding;

struct ColumnState {
  bool is_dimension = false;
  bool is_written = false;
  bool stores_values = true;
};

Value metadata_of(const SegmentSchema& schema) {
  Value ordering = Value::array();
  for (const auto& dimension : schema.dimensions)
    ordering.push_back(Value::object({{"columnName", dimension.name}, {"order", "ascending"}}));
  return Value::object({{"container", Value::object()},
                        {"aggregators", schema.aggregators.is_null() ? Value::array() : schema.aggregators},
                        {"timestampSpec", schema.timestamp_spec},
                        {"queryGranularity", schema.query_granularity.to_json()},
                        {"rollup", schema.rollup},
                        {"ordering", std::move(ordering)}});
}

}  // namespace

void check_column_name(const std::string& name) {
  if (name.empty() || name.find_first_of(",\r\n") != std::string::npos)
    refuse("a column cannot be named {}: Druid needs a name, with no comma or line break", quoted_excerpt(name));
}

struct SegmentWriter::State {
  SegmentSchema schema;
  SegmentFiles& files;
  SmooshWriter smoosh;
  std::map<std::string, ColumnState> columns;
  std::mutex mutex;
  std::optional<std::size_t> rows;

  void check_rows(std::size_t count);
  ByteWriter index() const;
};

SegmentWriter::SegmentWriter(SegmentSchema schema, SegmentFiles& files, std::size_t max_file_bytes)
    : state_(new State{std::move(schema), files, {files, max_file_bytes}}) {
  for (const auto* list : {&state_->schema.dimensions, &state_->schema.metrics}) {
    for (const auto& column : *list) {
      check_column_name(column.name);
      const ColumnState state{.is_dimension = list == &state_->schema.dimensions && column.name != kTimeColumn};
      if (!state_->columns.emplace(column.name, state).second)
        refuse("two columns are named {}", quoted_excerpt(column.name));
    }
  }
  OVATE_CHECK(state_->columns.contains(std::string(kTimeColumn)));
}

SegmentWriter::~SegmentWriter() = default;

void SegmentWriter::State::check_rows(std::size_t count) {
  const std::size_t limit =
      schema.index_spec.bitmap == BitmapKind::Concise ? kMaxConciseRows : std::numeric_limits<std::int32_t>::max();
  if (count > limit) throw ColumnTooLarge(text("a segment cannot hold {} rows: Druid allows {}", count, limit));
  const std::lock_guard lock(mutex);
  OVATE_CHECK(count == rows.value_or(count));
  rows = count;
}

void SegmentWriter::write(const ColumnSchema& schema, const Column& column) {
  state_->check_rows(row_count(column));
  ColumnState& state = state_->columns.at(schema.name);
  const ColumnOutput output{schema, state_->schema.index_spec, state_->smoosh};
  if (schema.automatic || schema.type->is_array() || schema.type->kind == ColumnType::Kind::Json) {
    write_automatic_column(output, column);
  } else if (schema.type->is_number()) {
    write_number_column(output, column, output.spec.metric_compression);
  } else if (schema.type->kind == ColumnType::Kind::String) {
    state.stores_values = write_string_column(output, column);
  } else {
    write_complex_column(output, column);
  }
  state.is_written = true;
}

// index.drd lists the columns and the dimensions twice. The first lists lack the columns that store no values, which
// older Druids cannot read. The second lists name just those, in their places, and hold null for the others.
ByteWriter SegmentWriter::State::index() const {
  std::vector<std::string_view> stored_columns, stored_dimensions, all_columns, all_dimensions;
  for (const auto* list : {&schema.metrics, &schema.dimensions}) {
    for (const auto& column : *list) {
      const ColumnState& state = columns.at(column.name);
      OVATE_CHECK(state.is_written);
      if (column.name == kTimeColumn) continue;
      const auto add = [&](auto& stored, auto& all) {
        if (state.stores_values) stored.emplace_back(column.name);
        all.push_back(state.stores_values ? std::string_view() : column.name);
      };
      add(stored_columns, all_columns);
      if (state.is_dimension) add(stored_dimensions, all_dimensions);
    }
  }
  ByteWriter out;
  out.adopt(write_indexed(stored_columns));
  out.adopt(write_indexed(stored_dimensions));
  out.big64(schema.interval.start);
  out.big64(schema.interval.end);
  out.sized(to_json(bitmap_json(schema.index_spec.bitmap)));
  out.adopt(write_indexed(all_columns));
  out.adopt(write_indexed(all_dimensions));
  return out;
}

void SegmentWriter::finish() {
  state_->smoosh.add("index.drd", state_->index());
  ByteWriter metadata;
  metadata.copy(to_json(metadata_of(state_->schema)));
  state_->smoosh.add("metadata.drd", metadata);
  state_->smoosh.finish();
  state_->files.append("version.bin", std::string_view("\0\0\0\x09", 4));
  state_->files.append("factory.json", std::string_view(R"({"type":"mMapSegmentFactory"})"));
}

}  // namespace ovate
