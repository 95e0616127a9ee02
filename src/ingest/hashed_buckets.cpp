#include <cstring>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "column/gather.h"
#include "ingest/bucket_rule.h"
#include "ingest/hashing.h"

// Druid hashes the JSON of a row's key: [["a"],[]] for two partition dimensions, the second null, and without any,
// [1704067200000,{"x":["a"]}], where the dimensions and their values are sorted and nulls are left out.

namespace ovate {
namespace {

/// When Jackson writes bytes, it escapes a character beyond U+FFFF as two surrogates.
void append_jackson_string(std::string& out, std::string_view value) {
  const std::size_t start = out.size();
  append_json_string(out, value);
  for (std::size_t at = start; at < out.size(); ++at) {
    const auto byte = [&](std::size_t i) { return static_cast<std::uint32_t>(static_cast<std::uint8_t>(out[at + i])); };
    if (byte(0) < 0xF0 || at + 4 >= out.size()) continue;
    const std::uint32_t code = (byte(0) & 7) << 18 | (byte(1) & 63) << 12 | (byte(2) & 63) << 6 | (byte(3) & 63);
    out.replace(at, 4, text("\\u{:04X}\\u{:04X}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)));
  }
}

/// Fragments are padded, and short enough that whole vectors are quicker than a call.
char* copy_fragment(char* out, std::string_view fragment) {
  constexpr std::size_t kStep = 32;
  for (std::size_t at = 0; at < fragment.size(); at += kStep) std::memcpy(out + at, fragment.data() + at, kStep);
  return out + fragment.size();
}

}  // namespace

class HashedBuckets::Rule : public BucketRule {
 public:
  Rule(const HashedBuckets& hashed, std::size_t buckets)
      : hashed_(hashed), buckets_(static_cast<std::int32_t>(buckets)) {}

  std::size_t bucket_count() const override { return buckets_; }

  void assign(const Slice& slice, std::uint32_t* buckets) override {
    const Buffer<std::uint32_t> rows = row_numbers(slice.rows());
    std::vector<StringColumn> fragments;
    for (const PartitionKey& key : hashed_.keys_) {
      const KeyTexts values(key, {&slice, 1}, rows);
      if (values.strings.is_multi_value() || !(values.were_strings || values.were_longs)) filters_can_mislead_ = true;
      fragments.push_back(hashed_.fragments(fragments.size(), values.strings));
    }
    const Cells times = read_cells({&slice, 1}, hashed_.staged_.time());
    const Granularity& query_granularity = hashed_.staged_.schema().granularity.query;
    const std::string_view closing = hashed_.whole_row_ ? "}]" : "]";
    Buffer<char> json;
    std::string opening;
    for (const std::uint32_t row : rows) {
      if (hashed_.whole_row_ && (row == 0 || times.words[row] != times.words[row - 1])) {
        opening = "[" + number_text(query_granularity.bucket(times.words[row]).start) + ",";
      }
      std::size_t size = opening.size() + 1 + closing.size();
      for (const StringColumn& column : fragments) size += column.text(row).size();
      json.reserve(size);
      char* const first = std::ranges::copy(opening, json.data()).out;
      char* end = first;
      for (const StringColumn& column : fragments) end = copy_fragment(end, column.text(row));
      // The opening bracket takes the place of the first fragment's comma.
      *first = hashed_.whole_row_ ? '{' : '[';
      end = std::ranges::copy(closing, std::max(end, first + 1)).out;
      buckets[row] = std::abs(murmur3_32({json.data(), end}) % buckets_);
    }
  }

  ShardSpec shard(std::uint32_t bucket, Job& job) const override {
    ShardSpec shard{.kind = ShardSpec::Kind::Hashed, .bucket = static_cast<std::int32_t>(bucket), .buckets = buckets_};
    if (hashed_.whole_row_) return shard;
    for (const PartitionKey& key : hashed_.keys_) shard.dimensions.push_back(key.name);
    shard.names_hash_function = !filters_can_mislead_;
    if (filters_can_mislead_) {
      job.note_correction(
          "The shard specs name no partitionFunction, because a Broker would skip matching rows of a floating-point or "
          "multi-value partition dimension.");
    }
    return shard;
  }

 private:
  const HashedBuckets& hashed_;
  const std::int32_t buckets_;
  std::atomic<bool> filters_can_mislead_{false};
};

HashedBuckets::HashedBuckets(std::vector<PartitionKey> keys, bool whole_row, StagedColumns& staged)
    : keys_(std::move(keys)), whole_row_(whole_row), staged_(staged), dictionary_fragments_(keys_.size()) {
  if (whole_row) {
    std::ranges::sort(keys_,
                      [](const auto& left, const auto& right) { return compare_as_java(left.name, right.name) < 0; });
  }
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    const StagedColumn* column = keys_[key].column;
    if (column == nullptr || column->has_tagged_texts) continue;
    dictionary_fragments_[key] = fragments(key, StringColumn::of_entries(column->dictionary.sorted_table())).table;
  }
}

std::unique_ptr<BucketRule> HashedBuckets::rule(std::size_t buckets) const {
  return std::make_unique<Rule>(*this, buckets);
}

void HashedBuckets::append_fragment(std::string& out, const PartitionKey& key,
                                    std::vector<std::string_view>& items) const {
  if (items.size() == 1 && is_null(items[0])) items.clear();
  if (whole_row_ && items.empty()) return;
  std::ranges::replace_if(items, is_null, "null");
  out += ',';
  if (whole_row_) {
    std::ranges::sort(items, [](auto left, auto right) { return compare_as_java(left, right) < 0; });
    items.erase(std::ranges::unique(items).begin(), items.end());
    append_jackson_string(out, key.name);
    out += ':';
  }
  out += '[';
  for (const std::string_view& item : items) {
    if (&item != items.data()) out += ',';
    append_jackson_string(out, item);
  }
  out += ']';
}

StringColumn HashedBuckets::fragments(std::size_t key, const StringColumn& values) const {
  if (dictionary_fragments_[key] && values.table == keys_[key].column->dictionary.sorted_table()) {
    return {dictionary_fragments_[key], values.ids};
  }
  auto table = std::make_shared<StringTable>();
  std::vector<std::string_view> items;
  std::string fragment;
  for (std::size_t row = 0; row < values.rows(); ++row) {
    items.clear();
    fragment.clear();
    for (const std::uint32_t id : values.ids_of(row)) items.push_back(values.table->entries[id]);
    append_fragment(fragment, keys_[key], items);
    table->entries.push_back(table->arena.copy(fragment));
  }
  return StringColumn::of_entries(std::move(table));
}

}  // namespace ovate
