#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "column/gather.h"
#include "column/sort.h"
#include "ingest/bucket_rule.h"

namespace ovate {
namespace {

using Bound = ShardSpec::Bound;

/// One string for each row, over a sorted table.
StringColumn single_values(const PartitionKey& key, StringColumn strings) {
  if (strings.is_multi_value()) {
    std::vector<Value> values;
    const Column lists = std::move(strings);
    for (std::size_t row = 0; row < row_count(lists); ++row) {
      if (!values.emplace_back(value_at(lists, row)).is_array()) continue;
      fail("range partitions need one value a row, but dimension {} has the list {}", quoted_excerpt(key.name),
           quoted_excerpt(to_json(values.back())));
    }
    strings = std::get<StringColumn>(*to_strings(share(column_of(std::move(values)))));
  }
  return strings.table->sorted ? strings : with_sorted_table(std::move(strings));
}

/// Where a bound's value falls among the entries of a sorted table, on a scale where entry i is at 2i + 1.
std::uint64_t place_in(const StringTable& table, const std::optional<std::string>& value) {
  const auto precedes = [&](std::string_view entry) {
    return value && (is_null(entry) || compare_as_java(entry, *value) < 0);
  };
  const std::string_view* next = std::ranges::partition_point(table.entries, precedes);
  const bool is_entry = next != table.entries.end() && (is_null(*next) ? !value : *next == value);
  return 2 * static_cast<std::uint64_t>(next - table.entries.begin()) + is_entry;
}

class RangeRule : public BucketRule {
 public:
  RangeRule(std::vector<PartitionKey> keys, std::vector<Bound> cuts) : keys_(std::move(keys)), cuts_(std::move(cuts)) {}

  std::size_t bucket_count() const override { return cuts_.size() + 1; }

  void assign(const Slice& slice, std::uint32_t* buckets) override {
    const Buffer<std::uint32_t> rows = row_numbers(slice.rows());
    const std::size_t width = keys_.size();
    std::vector<StringColumn> columns;
    std::vector<std::uint64_t> cut_places(cuts_.size() * width);
    for (std::size_t key = 0; key < width; ++key) {
      KeyTexts values(keys_[key], {&slice, 1}, rows);
      if (!values.were_strings) filters_can_mislead_ = true;
      const StringTable& table = *columns.emplace_back(single_values(keys_[key], std::move(values.strings))).table;
      for (std::size_t cut = 0; cut < cuts_.size(); ++cut)
        cut_places[cut * width + key] = place_in(table, cuts_[cut][key]);
    }
    const Buffer<std::uint32_t> cuts = row_numbers(cuts_.size());
    for (const std::uint32_t row : rows) {
      const auto is_reached = [&](std::uint32_t cut) {
        bool reached = true;
        for (std::size_t key = width; key-- > 0;) {
          reached = 2 * std::uint64_t{columns[key].ids[row]} + 1 + reached > cut_places[cut * width + key];
        }
        return reached;
      };
      buckets[row] = static_cast<std::uint32_t>(std::ranges::partition_point(cuts, is_reached) - cuts.begin());
    }
  }

  ShardSpec shard(std::uint32_t bucket, Job& job) const override {
    ShardSpec shard{.kind = keys_.size() == 1 ? ShardSpec::Kind::SingleDimension : ShardSpec::Kind::Range};
    for (const PartitionKey& key : keys_) shard.dimensions.push_back(key.name);
    if (filters_can_mislead_ && !cuts_.empty()) {
      job.note_correction(
          "The range shard specs have no bounds, because a Broker would compare a numeric partition dimension as text "
          "and skip matching rows.");
      return shard;
    }
    if (bucket > 0) shard.start = cuts_[bucket - 1];
    if (bucket < cuts_.size()) shard.end = cuts_[bucket];
    return shard;
  }

 private:
  std::vector<PartitionKey> keys_;
  /// The start of each bucket but the first.
  std::vector<Bound> cuts_;
  std::atomic<bool> filters_can_mislead_{false};
};

}  // namespace

std::unique_ptr<BucketRule> range_rule(std::vector<PartitionKey> keys, std::vector<Bound> cuts) {
  return std::make_unique<RangeRule>(std::move(keys), std::move(cuts));
}

std::vector<Bound> choose_cuts(const std::vector<PartitionKey>& keys, std::span<const Slice> sample,
                               std::span<const std::uint32_t> rows, std::size_t buckets) {
  std::vector<StringColumn> columns;
  for (const PartitionKey& key : keys) columns.push_back(single_values(key, KeyTexts(key, sample, rows).strings));
  const auto precedes = [&](std::uint32_t left, std::uint32_t right) {
    const auto differing =
        std::ranges::find_if(columns, [&](const auto& column) { return column.ids[left] != column.ids[right]; });
    return differing != columns.end() && differing->ids[left] < differing->ids[right];
  };
  Buffer<std::uint32_t> order = row_numbers(rows.size());
  std::ranges::sort(order, precedes);

  // Equal keys stay together, so a cut that would leave the bucket before it empty is not made.
  std::vector<Bound> cuts;
  for (std::size_t bucket = 1, previous = 0; bucket < buckets && !order.empty(); ++bucket) {
    const std::size_t at = bucket * order.size() / buckets;
    if (!precedes(order[previous], order[at])) continue;
    previous = at;
    Bound& cut = cuts.emplace_back();
    for (const StringColumn& column : columns) {
      const std::string_view value = column.text(order[at]);
      cut.push_back(is_null(value) ? std::nullopt : std::optional<std::string>(value));
    }
  }
  return cuts;
}

}  // namespace ovate
