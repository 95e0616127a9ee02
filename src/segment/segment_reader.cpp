#include "segment/segment_reader.h"

#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "segment/columns/automatic_column.h"
#include "segment/columns/complex_column.h"
#include "segment/columns/number_column.h"
#include "segment/columns/string_column.h"
#include "segment/encoding/dictionary.h"

namespace ovate {
namespace {

using namespace encoding;

/// Runs `work`, and puts the place before the message of any Error. That is never a BadRequest, whatever threw it.
template <class Work>
auto at_place(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

Value parse_stored_json(std::string_view json) {
  try {
    return parse_json(json);
  } catch (const BadRequest& error) {
    fail("damaged: {}", error.what());
  }
}

DecoderPtr open_decoder(ColumnInput input) {
  input.descriptor = parse_stored_json(input.body.sized());
  const Value& parts = input.descriptor["parts"];
  require(parts.is_array() && parts.as_array().size() == 1, "the descriptor names no format");
  input.format = parts.as_array().front();
  if (input.format["byteOrder"] == "BIG_ENDIAN")
    fail("it was written on a big-endian machine, which ovate does not support");
  if (DecoderPtr numbers = open_number_column(input)) return numbers;
  require(input.rows.has_value(), "the times are not numbers");
  const Value& type = input.format["type"];
  if (type == "stringDictionary") return open_string_column(input);
  if (type == "nestedCommonFormat") return open_automatic_column(input);
  if (type == "complex") return open_complex_column(input);
  if (type == "null") return open_null_column(input);
  fail("damaged, or of a newer format: {}", to_json(type));
}

/// Checks the calls to a decoder, and names its place in errors.
class StoredColumn final : public ColumnReader {
 public:
  StoredColumn(std::string place, DecoderPtr decoder) : place_(std::move(place)), decoder_(std::move(decoder)) {}

  const ColumnInfo& info() const override { return decoder_->info; }
  Column read(std::size_t begin, std::size_t end) const override {
    OVATE_CHECK(begin <= end && end <= decoder_->rows);
    return at_place(place_, [&] { return decoder_->read(begin, end); });
  }
  Column read_path(const NestedPath& path, std::size_t begin, std::size_t end) const override {
    OVATE_CHECK(begin <= end && end <= decoder_->rows);
    return at_place(place_, [&] { return decoder_->read_path(path, begin, end); });
  }
  std::shared_ptr<const StringTable> dictionary() const override {
    return at_place(place_, [&] { return decoder_->dictionary(); });
  }
  void add_rows_of(std::span<const std::uint32_t> ids, RowSet& rows) const override {
    OVATE_CHECK(rows.rows() == decoder_->rows);
    at_place(place_, [&] {
      for (const std::uint32_t id : ids) decoder_->add_rows_of(id, rows);
    });
  }
  void add_null_rows(RowSet& rows) const override {
    OVATE_CHECK(rows.rows() == decoder_->rows);
    at_place(place_, [&] { decoder_->add_null_rows(rows); });
  }

  void verify() const {
    at_place(place_, [&] { decoder_->verify(); });
    RowSet nulls(decoder_->rows);
    add_null_rows(nulls);
    for (std::size_t begin = 0; begin < decoder_->rows; begin += kAlignedRows)
      read(begin, std::min(decoder_->rows, begin + kAlignedRows));
  }

  Value describe() const {
    const char* role = info().name == kTimeColumn ? "time" : info().is_dimension ? "dimension" : "metric";
    Value description = Value::object({{"name", info().name},
                                       {"type", info().type.signature()},
                                       {"role", role},
                                       {"size", info().stored_bytes},
                                       {"encoding", (info().automatic ? "auto: " : "") + decoder_->describe()},
                                       {"hasNulls", info().has_nulls},
                                       {"multiValue", info().multi_value},
                                       {"index", info().has_index && !info().only_nulls}});
    if (decoder_->cardinality) description.set("cardinality", *decoder_->cardinality);
    return description;
  }

 private:
  std::string place_;
  DecoderPtr decoder_;
};

/// What index.drd holds.
struct Index {
  std::vector<std::string_view> columns;
  std::vector<std::string_view> dimensions;
  Interval interval;
  BitmapKind bitmap = BitmapKind::Concise;
};

/// Each null of `all` stands for the next of `stored`.
std::vector<std::string_view> merge_names(const Indexed& stored, const Indexed& all) {
  std::vector<std::string_view> names;
  std::size_t next = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    require(!is_null(all[i]) || next < stored.size(), "index.drd lacks a name");
    names.push_back(is_null(all[i]) ? stored[next++] : all[i]);
  }
  while (next < stored.size()) names.push_back(stored[next++]);
  // Druid skips these too.
  std::erase_if(names, [](std::string_view name) { return checked_utf8(name).empty(); });
  return names;
}

Index read_index(const SmooshReader& smoosh) {
  ByteReader in = smoosh.open("index.drd");
  const Indexed columns(in, smoosh), dimensions(in, smoosh);
  Index index{.interval = {static_cast<Instant>(in.big64()), static_cast<Instant>(in.big64())}};
  require(kEternity.contains(index.interval) && index.interval.start <= index.interval.end,
          "the interval is impossible");
  if (!in.at_end()) index.bitmap = bitmap_of_json(parse_stored_json(in.sized()));
  index.columns = merge_names(columns, in.at_end() ? Indexed() : Indexed(in, smoosh));
  index.dimensions = merge_names(dimensions, in.at_end() ? Indexed() : Indexed(in, smoosh));
  return index;
}

}  // namespace

struct SegmentReader::State {
  State(std::vector<SegmentFile> files, std::string name);
  void add_column(std::string_view column, bool is_dimension);

  const std::string name;
  const std::string place = "segment " + name;
  const std::shared_ptr<const std::vector<SegmentFile>> files;
  std::optional<SmooshReader> smoosh;
  Index index;
  Value metadata;
  std::optional<std::size_t> rows;
  std::vector<ColumnInfo> infos;
  std::map<std::string_view, StoredColumn> columns;
};

SegmentReader::State::State(std::vector<SegmentFile> stored_files, std::string segment_name)
    : name(std::move(segment_name)), files(std::make_shared<const std::vector<SegmentFile>>(std::move(stored_files))) {
  at_place(place, [&] {
    if (const auto version = ByteReader(file_named(*files, "version.bin")).big32(); version != 9)
      fail("its format is version {}, and ovate reads version 9", version);
    index = read_index(smoosh.emplace(*files));
    if (const auto stored = smoosh->find("metadata.drd")) metadata = parse_stored_json(*stored);
  });
  add_column(kTimeColumn, false);
  for (const std::string_view column : index.dimensions) add_column(column, true);
  for (const std::string_view column : index.columns) add_column(column, false);
}

void SegmentReader::State::add_column(std::string_view column, bool is_dimension) {
  if (columns.contains(column)) return;
  const std::string column_place = text("{}, column {}", place, quoted_excerpt(column));
  at_place(column_place, [&] {
    const ByteReader part = smoosh->open(column);
    DecoderPtr decoder =
        open_decoder({.smoosh = *smoosh, .owner = files, .name = std::string(column), .body = part, .rows = rows});
    ColumnInfo& info = decoder->info;
    require(column != kTimeColumn || (info.type.kind == ColumnType::Kind::Long && !info.has_nulls),
            "the times are not longs");
    rows = decoder->rows;
    info.name = column;
    info.is_dimension = is_dimension;
    info.stored_bytes = part.rest().size() + smoosh->bytes_under(info.name + ".__");
    infos.push_back(info);
    columns.try_emplace(column, column_place, std::move(decoder));
  });
}

SegmentReader::SegmentReader(std::vector<SegmentFile> files, std::string name)
    : state_(std::make_unique<State>(std::move(files), std::move(name))) {}

SegmentReader::~SegmentReader() = default;

const std::string& SegmentReader::name() const { return state_->name; }

std::size_t SegmentReader::rows() const { return *state_->rows; }

Interval SegmentReader::interval() const { return state_->index.interval; }

std::uint64_t SegmentReader::stored_bytes() const {
  std::uint64_t total = 0;
  for (const auto& file : *state_->files) total += file.bytes.size();
  return total;
}

const Value& SegmentReader::metadata() const { return state_->metadata; }

bool SegmentReader::is_sorted_by_time() const {
  const Value& ordering = metadata()["ordering"];
  if (!ordering.is_array()) return true;
  return !ordering.as_array().empty() && ordering.as_array()[0]["columnName"] == kTimeColumn &&
         ordering.as_array()[0]["order"] != "descending";
}

const std::vector<ColumnInfo>& SegmentReader::columns() const { return state_->infos; }

const ColumnReader* SegmentReader::find(std::string_view column) const {
  const auto found = state_->columns.find(column);
  return found == state_->columns.end() ? nullptr : &found->second;
}

Batch SegmentReader::read(std::span<const std::string> columns, std::size_t begin, std::size_t end) const {
  Batch batch{.rows = end - begin};
  for (const std::string& name : columns)
    if (const ColumnReader* column = find(name)) batch.set(name, share(column->read(begin, end)));
  return batch;
}

Value SegmentReader::describe() const {
  Value descriptions = Value::array();
  for (const auto& info : columns()) descriptions.push_back(state_->columns.at(info.name).describe());
  return Value::object({{"rows", rows()},
                        {"interval", format_interval(interval())},
                        {"size", stored_bytes()},
                        {"bitmap", bitmap_name(state_->index.bitmap)},
                        {"metadata", metadata()},
                        {"columns", std::move(descriptions)}});
}

void SegmentReader::verify() const {
  parallel_for(columns().size(), [&](std::size_t index) { state_->columns.at(columns()[index].name).verify(); });
}

}  // namespace ovate
