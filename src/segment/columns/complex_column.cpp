#include "segment/columns/complex_column.h"

#include "base/json.h"
#include "column/timed_pair.h"
#include "segment/columns/pair_column.h"
#include "segment/encoding/blobs.h"
#include "segment/encoding/ids.h"

namespace ovate::encoding {
namespace {

constexpr std::uint8_t kCompressed = 127;
constexpr std::size_t kValuesPerCall = 4096;

std::string_view stored_bytes(const Value& value) { return value.is_null() ? std::string_view() : value.as_string(); }

Value value_of(std::string_view bytes) { return bytes.empty() ? Value() : Value::bytes(std::string(bytes)); }

ByteWriter write_plain(std::span<const Value> values) {
  return write_indexed(values.size(), kValuesPerCall, false, [&](std::size_t begin, std::size_t end, ItemWriter& out) {
    for (const Value& value : values.subspan(begin, end - begin)) out.add(stored_bytes(value));
  });
}

ByteWriter write_compressed(const ColumnOutput& output, std::span<const Value> values) {
  BlobList blobs;
  Buffer<std::uint8_t> nulls;
  for (const Value& value : values) {
    blobs.bytes.append(stored_bytes(value));
    blobs.end_blob();
    nulls.push_back(value.is_null() ? 1 : 0);
  }
  write_blobs(output.smoosh, output.part_name("__complexColumn"), blobs, output.spec.complex_metric_compression);
  const ByteWriter null_bitmap = write_null_bitmap(nulls, output.spec.bitmap);
  const bool has_nulls = null_bitmap.size() > 0;
  if (has_nulls) output.smoosh.add(output.part_name("__nullIndex"), null_bitmap);
  ByteWriter body;
  body.byte(kCompressed);
  body.byte(0);
  body.sized(to_json(Value::object({{"byteOrder", "LITTLE_ENDIAN"},
                                    {"bitmapSerdeFactory", bitmap_json(output.spec.bitmap)},
                                    {"fileNameBase", output.schema.name},
                                    {"hasNulls", has_nulls}})));
  return body;
}

class ComplexDecoder final : public ColumnDecoder {
 public:
  explicit ComplexDecoder(const ColumnInput& input) {
    ByteReader in = input.body;
    if (in.peek() == kCompressed) {
      in.byte();
      in.expect_version(0, "a compressed complex column");
      info.has_nulls = parse_json(in.sized())["hasNulls"] == true;
      rows = *input.rows;
      compressed_ = Blobs::open(input.smoosh, input.part_name("__complexColumn"), rows);
    } else {
      plain_ = Indexed(in, input.smoosh);
      set_rows(input, plain_.size());
      info.has_nulls = true;
    }
  }

  Column read(std::size_t begin, std::size_t end) const override {
    const BlobList blobs = compressed_ ? compressed_->read(begin, end) : BlobList();
    ValueColumn column;
    column.values.reserve(end - begin);
    for (std::size_t row = begin; row < end; ++row)
      column.values.push_back(value_of(compressed_ ? blobs[row - begin] : plain_[row]));
    return column;
  }
  std::string describe() const override {
    return text("objects, {}", compression_name(compressed_ ? compressed_->compression() : Compression::Uncompressed));
  }

 private:
  Indexed plain_;
  std::optional<Blobs> compressed_;
};

}  // namespace

void write_complex_column(const ColumnOutput& output, const Column& column) {
  if (const auto* nulls = std::get_if<NullColumn>(&column))
    return write_complex_column(output, ValueColumn{std::vector<Value>(nulls->rows)});
  OVATE_CHECK(std::holds_alternative<ValueColumn>(column));
  const auto& values = std::get<ValueColumn>(column).values;
  const std::string& type = output.schema.type->complex_name;
  output.write("COMPLEX", Value::object({{"type", "complex"}, {"typeName", type}}),
               type.starts_with(kTimedPairPrefix)                ? write_pairs(values, type)
               : is_flat(output.spec.complex_metric_compression) ? write_plain(values)
                                                                 : write_compressed(output, values));
}

DecoderPtr open_complex_column(const ColumnInput& input) {
  const std::string& type = input.format["typeName"].as_string();
  if (type == "json")
    fail("it is in the nested format of Druid 24 to 27, which ovate does not read; compact it with a later Druid");
  DecoderPtr decoder =
      type.starts_with(kTimedPairPrefix) ? open_pairs(input, type) : std::make_unique<ComplexDecoder>(input);
  decoder->info.type = {ColumnType::Kind::Complex, type};
  return decoder;
}

}  // namespace ovate::encoding
