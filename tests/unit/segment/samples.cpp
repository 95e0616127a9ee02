#include "segment/samples.h"

#include <ostream>

#include "base/json.h"
#include "column/convert.h"
#include "column/sort.h"

namespace ovate {
namespace {

std::string random_text(Random& random) {
  static constexpr std::string_view kPieces[] = {
      "a", "b", "ab", "é", "\xEF\xBF\xBD", "😀", ".", "a long piece of text, to pass the short forms"};
  std::string text;
  for (std::size_t count = random() % 5; count > 0; --count) text += kPieces[random() % std::size(kPieces)];
  return text;
}

std::int64_t random_long(Random& random) { return static_cast<std::int64_t>(random()) >> random() % 64; }

Value random_scalar(Random& random, std::size_t kind) {
  if (random() % 8 == 0) return {};
  if (kind % 3 == 0) return random_text(random);
  return kind % 3 == 1 ? Value(random_long(random)) : Value(static_cast<double>(random_long(random)) / 7);
}

Value random_array(Random& random, std::size_t kind) {
  Value array = Value::array();
  for (std::size_t count = random() % 4; count > 0; --count) array.push_back(random_scalar(random, kind));
  return array;
}

Value random_document(Random& random, int depth) {
  if (depth == 0 || random() % 4 == 0)
    return random() % 3 == 0 ? random_array(random, random()) : random_scalar(random, random());
  if (random() % 4 == 0) return Value::array({random_document(random, depth - 1), true});
  Value object = Value::object();
  for (const char* key : {"k", "", "é.x"})
    if (random() % 2 == 0) object.set(key, random_document(random, depth - 1));
  return object;
}

template <class T>
std::string bytes_of_number(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

Value random_pair(Random& random, std::int64_t time, const std::string& value) {
  if (random() % 8 == 0) return {};
  return Value::bytes(bytes_of_number(time) + (random() % 8 == 0 ? "\1" : '\0' + value));
}

SampleColumn sample(const std::string& name, std::string_view type, std::vector<Value> values) {
  if (type == "auto") return {{.name = name, .automatic = true}, column_of(std::move(values))};
  const ColumnSchema schema{name, ColumnType::parse(type)};
  const ColumnPtr column = share(column_of(std::move(values)));
  ConversionReport report;
  if (type == "STRING") return {schema, with_sorted_table(std::get<StringColumn>(*to_strings(column)))};
  return {schema, type == "FLOAT" ? *to_numbers<float>(column, name, NumberUse::Dimension, report) : *column};
}

}  // namespace

void PrintTo(const Value& value, std::ostream* out) { *out << to_json(value).substr(0, 500); }

SegmentReader MemoryFiles::open() const {
  std::vector<SegmentFile> copies;
  for (const auto& [name, bytes] : files) {
    // Of the exact size, so that a sanitizer sees any read past the end.
    const auto copy = std::make_shared<std::vector<char>>(bytes.begin(), bytes.end());
    copies.push_back({name, {copy->data(), copy->size()}, copy});
  }
  return {std::move(copies), "sample"};
}

MemoryFiles write_segment(const std::vector<SampleColumn>& columns, const IndexSpec& spec, std::size_t max_file_bytes) {
  const ColumnSchema time{"__time", ColumnType::parse("LONG")};
  SegmentSchema schema{.interval = {0, 86'400'000}, .dimensions = {time}, .index_spec = spec};
  for (const auto& [column, values] : columns)
    (column.type && column.type->kind == ColumnType::Kind::Complex ? schema.metrics : schema.dimensions)
        .push_back(column);
  MemoryFiles files;
  SegmentWriter writer(schema, files, max_file_bytes);
  for (const auto& [column, values] : columns) writer.write(column, values);
  LongColumn times;
  for (std::size_t row = 0; row < row_count(columns[0].column); ++row) times.values.push_back(row / 3);
  writer.write(time, times);
  writer.finish();
  return files;
}

SampleColumn column_of_json(const std::string& name, std::string_view type, std::string_view json) {
  return sample(name, type, parse_json(json).as_array());
}

Value array_of_rows(const Column& column) { return values_of(column); }

Buffer<std::uint32_t> random_ids(Random& random, std::size_t rows, std::size_t cardinality) {
  Buffer<std::uint32_t> ids;
  while (ids.size() < rows) {
    const std::size_t length = 1 + random() % (std::size_t{2} << random() % 17), usual = random() % cardinality;
    const std::size_t rarity = std::size_t{1} << random() % 12;
    for (std::size_t i = 0; i < length && ids.size() < rows; ++i)
      ids.push_back(random() % rarity == 0 ? random() % cardinality : usual);
  }
  return ids;
}

std::vector<SampleColumn> random_columns(Random& random, std::size_t rows) {
  std::vector<SampleColumn> columns;
  const auto add = [&](const std::string& name, std::string_view type, const std::function<Value()>& make) {
    std::vector<Value> values(rows);
    std::ranges::generate(values, make);
    columns.push_back(sample(name, type, std::move(values)));
  };
  add("string", "STRING", [&] { return random_scalar(random, 0); });
  add("lists", "STRING", [&] { return random_array(random, 0); });
  add("unindexed", "STRING", [&] { return random_array(random, 0); });
  columns.back().schema.bitmap_index = false;
  add("nothing", "STRING", [] { return Value(); });
  add("long", "LONG", [&] { return random_scalar(random, 1); });
  add("few", "LONG", [&] { return random() % 11; });
  add("float", "FLOAT", [&] { return random_scalar(random, 2); });
  add("double", "DOUBLE", [&] { return random_scalar(random, 2); });
  for (std::size_t kind = 0; kind < 3; ++kind) {
    add(text("scalar{}", kind), "auto", [&] { return random_scalar(random, kind); });
    add(text("array{}", kind), "auto", [&] { return random_array(random, kind); });
  }
  add("variant", "auto", [&] { return random_document(random, 0); });
  add("nested", "auto", [&] { return random_document(random, 2); });
  add("sketch", "COMPLEX<HLLSketch>",
      [&] { return random() % 8 == 0 ? Value() : Value::bytes('\xFF' + random_text(random)); });
  add("first", "COMPLEX<serializablePairLongFloat>",
      [&] { return random_pair(random, random() % 1000, bytes_of_number(0.5F)); });
  add("last", "COMPLEX<serializablePairLongString>",
      [&] { return random_pair(random, random_long(random), random_text(random)); });
  return columns;
}

std::vector<IndexSpec> varied_specs() {
  using enum Compression;
  return {{},
          {BitmapKind::Concise, Lzf, Lzf, Lzf, Lzf, LongEncoding::Auto, 4, 0},
          {BitmapKind::Roaring, Zstd, Zstd, Zstd, Zstd, LongEncoding::Longs, 16, 1},
          {BitmapKind::Concise, Uncompressed, Uncompressed, Uncompressed, Uncompressed, LongEncoding::Longs, 1, 1},
          {BitmapKind::Roaring, Uncompressed, None, Lz4, Lz4, LongEncoding::Auto, 128, 0}};
}

}  // namespace ovate
