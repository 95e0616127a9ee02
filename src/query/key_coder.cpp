#include "query/key_coder.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/json.h"
#include "column/convert.h"
#include "column/sort.h"
#include "query/time_index.h"

namespace ovate {
namespace {

/// As a key, "2.5" is no long, though an aggregator reads it as 2.
ColumnPtr cast_key(const ColumnPtr& column, const ColumnType& type) {
  const auto* strings = std::get_if<StringColumn>(column.get());
  if (strings == nullptr || type.kind != ColumnType::Kind::Long) return cast_column(column, type);
  LongColumn longs{Buffer<std::int64_t>(strings->rows()), {}};
  for (std::size_t row = 0; row < strings->rows(); ++row) {
    const auto number = parse_exact_long(strings->text(row));
    number ? void(longs.values[row] = *number) : longs.set_null(row);
  }
  return share(std::move(longs));
}

ColumnPtr convert(ColumnPtr column, const QueryDimension& dimension) {
  if (dimension.extraction) column = dimension.extraction->apply(column);
  return cast_key(column, dimension.type);
}

/// A stored dictionary's ids are the codes, and values are converted only once they are groups.
class DictionaryCoder : public KeyCoder {
 public:
  DictionaryCoder(const QueryDimension& dimension, std::shared_ptr<const StringTable> table)
      : dimension_(dimension), table_(std::move(table)) {}

  std::uint64_t code_count() const override { return table_->entries.size(); }
  ColumnPtr encode(SegmentMorsel& morsel) override { return morsel.column(dimension_.column); }
  ColumnPtr decode(Buffer<std::uint32_t> codes) override {
    return convert(share(StringColumn{table_, std::move(codes), {}}), dimension_);
  }

 private:
  const QueryDimension& dimension_;
  std::shared_ptr<const StringTable> table_;
};

/// Where rows are sorted by time, a bucket is a run of rows, and most times are never decoded.
class RunCoder : public KeyCoder {
 public:
  RunCoder(const Granularity& granularity, const SegmentReader& segment, std::size_t begin, std::size_t end) {
    TimeIndex times(segment);
    while (begin < end) {
      const Interval bucket = granularity.bucket(times.time_at(begin));
      begin = times.first_row_from(bucket.end, begin + 1, end);
      starts_.values.push_back(bucket.start);
      ends_.push_back(begin);
    }
  }

  std::uint64_t code_count() const override { return ends_.size(); }
  ColumnPtr encode(SegmentMorsel& morsel) override {
    Buffer<std::uint32_t> codes;
    codes.reserve(morsel.rows());
    while (true) {
      codes.resize(morsel.rows_before(ends_[run_]), run_);
      if (codes.size() == morsel.rows()) return share(StringColumn{nullptr, std::move(codes), {}});
      ++run_;
    }
  }
  ColumnPtr decode(Buffer<std::uint32_t> codes) override { return share(take(starts_, codes)); }

 private:
  LongColumn starts_;
  Buffer<std::size_t> ends_;
  std::uint32_t run_ = 0;
};

/// Numbers any values as they come.
class HashingCoder : public KeyCoder {
 public:
  HashingCoder(ColumnType type, std::function<ColumnPtr(SegmentMorsel&)> read)
      : type_(std::move(type)), read_(std::move(read)) {}

  std::uint64_t code_count() const override { return values_.size(); }
  std::uint64_t width() const override { return kOpenWidth; }
  ColumnPtr encode(SegmentMorsel& morsel) override {
    const ColumnPtr column = read_(morsel);
    if (const auto* strings = std::get_if<StringColumn>(column.get())) return share(encode_strings(*strings));
    StringColumn codes{nullptr, Buffer<std::uint32_t>(morsel.rows()), {}};
    const auto* longs = std::get_if<LongColumn>(column.get());
    for (std::size_t row = 0; row < morsel.rows(); ++row) {
      codes.ids[row] = longs != nullptr && !longs->is_null(row)
                           ? code_of(numbers_, longs->values[row], longs->values[row])
                           : code_of(value_at(*column, row));
    }
    return share(std::move(codes));
  }
  ColumnPtr decode(Buffer<std::uint32_t> codes) override {
    return share(take(*cast_key(share(column_of(std::move(values_))), type_), codes));
  }

 private:
  static constexpr std::uint32_t kUnknown = -1;

  template <class Map, class Key, class T>
  std::uint32_t code_of(Map& codes, const Key& key, const T& value) {
    const auto [entry, is_new] = codes.try_emplace(key, static_cast<std::uint32_t>(values_.size()));
    if (is_new) values_.emplace_back(value);
    return entry->second;
  }

  /// The columns of one key all have its type, so numbers and texts of different kinds never meet.
  std::uint32_t code_of(const Value& value) {
    if (value.is_null()) return kNullCode;
    if (value.is_double() && type_.is_number()) return code_of(numbers_, ordered_bits(value.as_double()), value);
    return code_of(texts_, to_json(value), value);
  }

  StringColumn encode_strings(const StringColumn& strings) {
    if (strings.table != table_) {
      table_ = strings.table;
      code_of_entry_ = Buffer<std::uint32_t>(table_->entries.size(), kUnknown);
    }
    StringColumn codes = strings;
    for (std::uint32_t& id : codes.ids) {
      if (code_of_entry_[id] == kUnknown) {
        const std::string_view entry = table_->entries[id];
        code_of_entry_[id] = is_null(entry) ? kNullCode : code_of(texts_, entry, entry);
      }
      id = code_of_entry_[id];
    }
    return codes;
  }

  ColumnType type_;
  std::function<ColumnPtr(SegmentMorsel&)> read_;
  std::vector<Value> values_{Value()};
  absl::flat_hash_map<std::int64_t, std::uint32_t> numbers_;
  absl::flat_hash_map<std::string, std::uint32_t> texts_;
  std::shared_ptr<const StringTable> table_;
  Buffer<std::uint32_t> code_of_entry_;
};

}  // namespace

std::unique_ptr<KeyCoder> dimension_coder(const QueryDimension& dimension, const QueryPlan& plan,
                                          const SegmentReader& segment) {
  const ColumnReader* stored =
      plan.find_virtual(dimension.column) != nullptr ? nullptr : segment.find(dimension.column);
  if (stored != nullptr && !stored->info().multi_value && !dimension.keep && stored->dictionary()) {
    return std::make_unique<DictionaryCoder>(dimension, stored->dictionary());
  }
  return std::make_unique<HashingCoder>(dimension.type, [&dimension](SegmentMorsel& morsel) {
    ColumnPtr column = morsel.column(dimension.column);
    if (dimension.extraction) column = dimension.extraction->apply(column);
    if (dimension.keep) return keep_values(column, dimension.keep);
    // Each of a row's values is a key of its own, so they are converted later, one by one.
    const auto* strings = std::get_if<StringColumn>(column.get());
    return strings != nullptr && dimension.type.is_number() ? column : cast_column(column, dimension.type);
  });
}

std::unique_ptr<KeyCoder> bucket_coder(const Granularity& granularity, const SegmentReader& segment, std::size_t begin,
                                       std::size_t end) {
  if (segment.is_sorted_by_time()) return std::make_unique<RunCoder>(granularity, segment, begin, end);
  return std::make_unique<HashingCoder>(ColumnType{ColumnType::Kind::Long}, [&granularity](SegmentMorsel& morsel) {
    auto times = std::get<LongColumn>(*morsel.column(std::string(kTimeColumn)));
    for (Instant& time : times.values) time = granularity.bucket_start(time);
    return share(std::move(times));
  });
}

}  // namespace ovate
