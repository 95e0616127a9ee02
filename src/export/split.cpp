#include "export/split.h"

#include "base/json_reader.h"

namespace ovate {
namespace {

constexpr std::int64_t kSplitFormat = 1;

Value field_json(const OutputField& field) {
  Value json = Value::object({{"name", field.name}, {"type", field.type.signature()}});
  if (field.is_time) json.set("time", true);
  if (field.is_multi_value) json.set("multiValue", true);
  return json;
}

OutputField read_field(const JsonReader& json) {
  return {json["name"].as_string(), ColumnType::parse(json["type"].as_string()), json["time"].bool_or(false),
          json["multiValue"].bool_or(false)};
}

Value piece_json(const SplitPiece& piece) {
  Value json = Value::object(
      {{"interval", format_interval(piece.interval)}, {"version", piece.version}, {"partition", piece.partition}});
  if (piece.rows) json.set("rows", *piece.rows);
  if (piece.is_growing) json.set("growing", true);
  if (!piece.replicas.empty()) json.set("replicas", piece.replicas);
  if (piece.stored) json.set("segment", piece.stored->to_json(true));
  return json;
}

SplitPiece read_piece(const JsonReader& json) {
  return {parse_interval(json["interval"].as_string()),
          json["version"].as_string(),
          static_cast<std::int32_t>(json["partition"].as_long()),
          json["rows"].optional_long(),
          json["growing"].bool_or(false),
          json["replicas"].strings(),
          json["segment"] ? std::optional(SegmentRecord::from_json(json["segment"])) : std::nullopt};
}

}  // namespace

Value Split::to_json() const {
  Value::Array field_items;
  for (const OutputField& field : fields) field_items.push_back(field_json(field));
  Value::Array piece_items;
  for (const SplitPiece& piece : pieces) piece_items.push_back(piece_json(piece));
  return Value::object({{"format", kSplitFormat},
                        {"query", query},
                        {"fields", std::move(field_items)},
                        {"broker", broker},
                        {"pieces", std::move(piece_items)},
                        {"wholeQuery", is_whole_query}});
}

Split Split::from_json(const Value& json) {
  const JsonReader reader(json, "split");
  if (reader["format"].as_long() != kSplitFormat) reader["format"].reject("another version of ovate planned it");
  Split split{reader["query"].value(), {}, reader["broker"].as_string(), {}, reader["wholeQuery"].as_bool()};
  for (const JsonReader& field : reader["fields"].items()) split.fields.push_back(read_field(field));
  for (const JsonReader& piece : reader["pieces"].items()) split.pieces.push_back(read_piece(piece));
  return split;
}

}  // namespace ovate
