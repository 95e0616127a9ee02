#include "export/reply_reader.h"

#include <simdjson.h>

#include "base/json.h"
#include "base/strings.h"
#include "cluster/druid_client.h"
#include "expression/expression.h"
#include "query/timed_pairs.h"
#include "time/interval.h"

namespace ovate {
namespace {

namespace dom = simdjson::dom;
using Kind = ColumnType::Kind;

constexpr std::size_t kAggregatedBatchRows = 16384;

Value value_of(dom::element cell) {
  switch (cell.type()) {
    case dom::element_type::NULL_VALUE:
      return {};
    case dom::element_type::STRING:
      return cell.get_string().value_unsafe();
    case dom::element_type::INT64:
      return cell.get_int64().value_unsafe();
    case dom::element_type::DOUBLE:
      return cell.get_double().value_unsafe();
    default:
      return parse_json(simdjson::minify(cell));
  }
}

/// The values as a segment would give them. JSON has no floats, no NaN and no bytes.
ColumnPtr restore(std::vector<Value> values, const std::optional<ColumnType>& type) {
  if (type && type->kind == Kind::Complex && !is_timed_pair(*type)) {
    for (Value& value : values) {
      if (auto bytes = value.is_string() ? decode_base64(value.as_string()) : std::nullopt)
        value = Value::bytes(*bytes);
    }
  }
  const ColumnPtr column = share(column_of(std::move(values)));
  return type && type->is_number() && type->kind != Kind::Long ? cast_column(column, *type) : column;
}

/// Collects one column of a batch, with no Value for each cell while they are all strings or all longs.
class CellCollector {
 public:
  CellCollector(std::optional<ColumnType> type, std::size_t rows) : type_(std::move(type)) {
    if (type_ == ColumnType{}) {
      strings_ = std::make_shared<StringTable>(StringTable{.padded = true});
      strings_->entries.reserve(rows);
    } else if (type_ == ColumnType{Kind::Long}) {
      longs_.emplace().values.reserve(rows);
    }
  }

  void add(dom::element cell) {
    if (strings_ && cell.is_string())
      return strings_->entries.push_back(strings_->arena.copy(cell.get_string().value_unsafe()));
    if (strings_ && cell.is_null()) return strings_->entries.push_back({});
    if (longs_ && (cell.type() == dom::element_type::INT64 || cell.is_null())) {
      longs_->values.push_back(cell.is_null() ? 0 : cell.get_int64().value_unsafe());
      return longs_->nulls.push_back(cell.is_null() ? 1 : 0);
    }
    if (strings_ || longs_) {
      const ColumnPtr so_far = finish();
      for (std::size_t row = 0; row < row_count(*so_far); ++row) values_.push_back(value_at(*so_far, row));
    }
    values_.push_back(value_of(cell));
  }

  ColumnPtr finish() {
    if (strings_) return share(StringColumn::of_entries(std::exchange(strings_, nullptr)));
    if (longs_) return share(*std::exchange(longs_, std::nullopt));
    return restore(std::move(values_), type_);
  }

 private:
  std::optional<ColumnType> type_;
  std::shared_ptr<StringTable> strings_;
  std::optional<LongColumn> longs_;
  std::vector<Value> values_;
};

std::optional<ColumnType> stated_type(dom::element item, std::size_t column) {
  std::string_view signature;
  if (item["rowSignature"].at(column)["type"].get(signature) != simdjson::SUCCESS) return std::nullopt;
  return ColumnType::parse(signature);
}

Batch read_events(dom::element item) {
  const dom::array events = item["events"];
  Batch batch;
  std::vector<CellCollector> collectors;
  for (const std::string_view name : dom::array(item["columns"])) {
    batch.columns.push_back({std::string(name), nullptr});
    collectors.emplace_back(stated_type(item, collectors.size()), events.size());
  }
  for (const dom::array event : events) {
    if (event.size() != collectors.size()) throw DruidError("a row of the reply has the wrong number of columns", 0);
    CellCollector* collector = collectors.data();
    for (const dom::element cell : event) (collector++)->add(cell);
    ++batch.rows;
  }
  for (std::size_t index = 0; index < collectors.size(); ++index)
    batch.columns[index].column = collectors[index].finish();
  return batch;
}

}  // namespace

struct ReplyReader::Parser : dom::parser {};

ReplyReader::ReplyReader(const Value& query, std::span<const OutputField> fields, std::function<void(Batch)> on_batch)
    : is_scan_(query["queryType"] == "scan"),
      fields_(fields),
      on_batch_(std::move(on_batch)),
      cutter_([this](std::string_view item) { read_item(item); }),
      parser_(std::make_unique<Parser>()),
      waiting_(fields.size()) {}

ReplyReader::~ReplyReader() = default;

void ReplyReader::read_item(std::string_view item) {
  if (is_scan_) {
    try {
      return on_batch_(read_events(parser_->parse(item.data(), item.size(), false)));
    } catch (const simdjson::simdjson_error& error) {
      throw DruidError(text("the reply is not a scan's: {}", error.what()), 0);
    }
  }
  const Value result = parse_json(item);
  const Value& rows = result["event"].is_object() ? result["event"] : result["result"];
  if (rows.is_object()) return add_row(result["timestamp"], rows);
  if (!rows.is_array()) throw DruidError(text("the reply holds {} in place of a result", quoted_excerpt(item)), 0);
  for (const Value& row : rows.as_array()) add_row(result["timestamp"], row);
}

void ReplyReader::add_row(const Value& timestamp, const Value& row) {
  const Value time = timestamp.is_string() ? Value(parse_instant(timestamp.as_string())) : timestamp;
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    waiting_[index].push_back(fields_[index].is_time ? time : row[fields_[index].name]);
  }
  if (waiting_[0].size() == kAggregatedBatchRows) flush_rows();
}

void ReplyReader::flush_rows() {
  Batch batch{waiting_[0].size(), {}};
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    batch.set(fields_[index].name, restore(std::exchange(waiting_[index], {}), fields_[index].type));
  }
  on_batch_(std::move(batch));
}

void ReplyReader::finish() {
  cutter_.finish();
  if (!waiting_.empty() && !waiting_[0].empty()) flush_rows();
}

}  // namespace ovate
