#include "segment/columns/number_column.h"

namespace ovate::encoding {
namespace {

using Kind = ColumnType::Kind;

struct NumberFormat {
  Kind kind;
  std::string_view name;
  std::string_view name_without_nulls;
};

constexpr NumberFormat kFormats[] = {
    {Kind::Long, "longV2", "long"}, {Kind::Float, "floatV2", "float"}, {Kind::Double, "doubleV2", "double"}};

template <class T>
ByteWriter encode(const Column& column, Compression compression, const IndexSpec& spec) {
  if (const auto* nulls = std::get_if<NullColumn>(&column))
    return encode<T>(NumberColumn<T>{Buffer<T>(nulls->rows, 0), Buffer<std::uint8_t>(nulls->rows, 1)}, compression,
                     spec);
  OVATE_CHECK(std::holds_alternative<NumberColumn<T>>(column));
  const auto& numbers = std::get<NumberColumn<T>>(column);
  ByteWriter values = write_numbers(numbers.values, compression, spec.long_encoding), out;
  out.big32(values.size());
  out.adopt(std::move(values));
  out.adopt(write_null_bitmap(numbers.nulls, spec.bitmap));
  return out;
}

class NumberDecoder final : public ColumnDecoder {
 public:
  NumberDecoder(const ColumnInput& input, Kind kind, ByteReader numbers, std::string_view null_bitmap)
      : numbers_(numbers, input.smoosh, kind == Kind::Float ? 4 : 8), nulls_(null_bitmap, input.bitmap()) {
    set_rows(input, numbers_.size());
    info.type.kind = kind;
    info.has_nulls = nulls_.any();
  }

  Column read(std::size_t begin, std::size_t end) const override {
    if (info.type.kind == Kind::Long) return read_as<std::int64_t>(begin, end);
    if (info.type.kind == Kind::Float) return read_as<float>(begin, end);
    return read_as<double>(begin, end);
  }
  void add_null_rows(RowSet& found) const override { nulls_.add_to(found); }
  std::string describe() const override { return numbers_.describe(); }

 private:
  template <class T>
  NumberColumn<T> read_as(std::size_t begin, std::size_t end) const {
    return {numbers_.read<T>(begin, end), nulls_.flags(rows, begin, end)};
  }

  Numbers numbers_;
  NullRows nulls_;
};

}  // namespace

void write_number_column(const ColumnOutput& output, const Column& column, Compression compression) {
  const ColumnType& type = *output.schema.type;
  const auto encoder = type.kind == Kind::Long    ? encode<std::int64_t>
                       : type.kind == Kind::Float ? encode<float>
                                                  : encode<double>;
  const std::string_view format = std::ranges::find(kFormats, type.kind, &NumberFormat::kind)->name;
  output.write(type.signature(), output.format(format), encoder(column, compression, output.spec));
}

DecoderPtr open_number_column(const ColumnInput& input) {
  ByteReader in = input.body;
  for (const NumberFormat& format : kFormats) {
    if (input.format["type"] == format.name_without_nulls) return open_numbers(input, format.kind, in, {});
    if (input.format["type"] != format.name) continue;
    const ByteReader numbers(in.sized());
    return open_numbers(input, format.kind, numbers, in.at_end() ? "" : in.sized());
  }
  return nullptr;
}

DecoderPtr open_numbers(const ColumnInput& input, Kind kind, ByteReader numbers, std::string_view null_bitmap) {
  return std::make_unique<NumberDecoder>(input, kind, numbers, null_bitmap);
}

}  // namespace ovate::encoding
