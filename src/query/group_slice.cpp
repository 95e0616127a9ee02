#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "column/gather.h"
#include "query/groups.h"
#include "query/key_coder.h"

namespace ovate {
namespace {

using Codes = std::span<const std::uint32_t>;

/// Numbers packed keys as they come. Small keys index an array, and only the others are hashed.
class GroupTable {
 public:
  explicit GroupTable(std::size_t max_array_size) : max_array_size_(max_array_size) {}

  std::size_t size() const { return size_; }
  /// The rows of the last call at which a group first appeared.
  const Buffer<std::uint32_t>& new_rows() const { return new_rows_; }

  /// Every key is less than `bound`.
  template <class Key>
  Codes number(std::span<const Key> keys, std::uint64_t bound) {
    if (hashed_.empty() && bound <= max_array_size_) array_.resize(bound, kNone);
    groups_.resize(keys.size());
    new_rows_.resize(keys.size() + 1);
    std::uint32_t* const array = array_.data();
    std::uint32_t* const groups = groups_.data();
    std::uint32_t* const new_rows = new_rows_.data();
    const std::size_t array_size = array_.size();
    const std::uint32_t old_size = size_;
    std::uint32_t size = size_;
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
      std::uint32_t& group = keys[row] < array_size ? array[keys[row]] : hashed(keys[row]);
      if (group == kNone) {
        new_rows[size - old_size] = row;
        group = size++;
      }
      groups[row] = group;
    }
    size_ = size;
    new_rows_.resize(size - old_size);
    return groups_;
  }

 private:
  static constexpr std::uint32_t kNone = -1;

  [[gnu::noinline]] std::uint32_t& hashed(std::uint64_t key) { return hashed_.try_emplace(key, kNone).first->second; }

  std::size_t max_array_size_;
  Buffer<std::uint32_t> array_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> hashed_;
  std::uint32_t size_ = 0;
  Buffer<std::uint32_t> groups_;
  Buffer<std::uint32_t> new_rows_;
};

struct Key {
  std::unique_ptr<KeyCoder> coder;
  /// Its code in each group.
  Buffer<std::uint32_t> of_group;
  /// Its codes in the morsel at hand, and those for each of its expanded rows.
  ColumnPtr encoded;
  Buffer<std::uint32_t> expanded;
  Codes codes;
};

void append_codes(Codes codes, GroupingPlan::MultiValue rule, Buffer<std::uint32_t>& out) {
  if (codes.empty() && rule != GroupingPlan::MultiValue::Each) out.push_back(kNullCode);
  out.append(codes);
  if (rule == GroupingPlan::MultiValue::EachDistinctOrNull) {
    std::uint32_t* first = out.end() - codes.size();
    std::sort(first, out.end());
    out.resize(static_cast<std::size_t>(std::unique(first, out.end()) - out.begin()));
  }
}

/// Makes a row for each combination of a row's values, and returns the row that each came from.
Buffer<std::uint32_t> expand(std::span<Key> keys, std::size_t rows, GroupingPlan::MultiValue rule) {
  Buffer<std::uint32_t> sources(rows);
  std::iota(sources.begin(), sources.end(), 0);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const auto& encoded = std::get<StringColumn>(*keys[index].encoded);
    Buffer<std::uint32_t>& codes = keys[index].expanded;
    codes.clear();
    Buffer<std::uint32_t> parents;
    for (std::uint32_t row = 0; row < sources.size(); ++row) {
      append_codes(encoded.ids_of(sources[row]), rule, codes);
      parents.resize(codes.size(), row);
      if (codes.size() > 4 * kMaxGroups) throw QueryTooLarge("the rows have too many combinations of values");
    }
    sources = gather(sources, parents);
    for (Key& earlier : keys.first(index)) earlier.expanded = gather(earlier.expanded, parents);
  }
  for (Key& key : keys) key.codes = key.expanded;
  return sources;
}

class SliceGrouper {
 public:
  SliceGrouper(const GroupingPlan& grouping, const QueryPlan& plan, const SegmentReader& segment, std::size_t begin,
               std::size_t end)
      : grouping_(grouping), max_array_size_(4 * (end - begin) + 1024) {
    if (!grouping.granularity.is_all()) keys_.push_back({bucket_coder(grouping.granularity, segment, begin, end)});
    for (const QueryDimension& key : grouping.dimensions) keys_.push_back({dimension_coder(key, plan, segment)});
    for (Key& key : keys_) widest_first_.push_back(&key);
    std::ranges::sort(widest_first_, std::greater(), [](const Key* key) { return key->coder->width(); });
    for (const AggregatorPtr& aggregator : grouping.aggregators) {
      accumulators_.push_back(aggregator->make_accumulator());
      accumulators_.back()->allow_overflow();
      for (std::string& field : aggregator->required_fields()) fields_.push_back(std::move(field));
    }
  }

  void add(SegmentMorsel& morsel, std::size_t max_totals_bytes) {
    Batch rows = morsel.batch(fields_);
    bool is_multi_value = false;
    for (Key& key : keys_) {
      key.encoded = key.coder->encode(morsel);
      key.codes = std::get<StringColumn>(*key.encoded).ids;
      is_multi_value |= std::get<StringColumn>(*key.encoded).is_multi_value();
    }
    if (is_multi_value) rows = take(rows, expand(keys_, rows.rows, grouping_.multi_value));
    const Codes groups = keys_.empty() ? one_group(rows.rows) : find_groups();
    check_group_count(groups_);
    totals_bytes_ = 0;
    for (const auto& accumulator : accumulators_) {
      accumulator->grow(groups_);
      accumulator->add(rows, groups, nullptr);
      check_totals_size(totals_bytes_ += accumulator->allocated_bytes(), max_totals_bytes);
    }
  }

  Groups finish() {
    Groups groups{groups_, {}, {}, totals_bytes_};
    for (Key& key : keys_) groups.keys.push_back(key.coder->decode(std::move(key.of_group)));
    for (const auto& accumulator : accumulators_) groups.totals.push_back(share(accumulator->finish()));
    return groups;
  }

 private:
  Codes one_group(std::size_t rows) {
    groups_ = 1;
    zeros_.resize(rows, 0);
    return zeros_;
  }

  /// Packs as many codes as fit into 64 bits and numbers those, then goes on with the numbers as the leading code.
  /// The leading code needs no fixed width.
  Codes find_groups() {
    Codes leading = widest_first_[0]->codes;
    std::uint64_t leading_count = widest_first_[0]->coder->code_count();
    std::span<Key*> rest = std::span(widest_first_).subspan(1);
    for (std::size_t stage = 0;; ++stage) {
      if (stage == tables_.size()) tables_.emplace_back(max_array_size_);
      GroupTable& table = tables_[stage];
      if (rest.empty()) {
        leading = table.number(leading, leading_count);
      } else {
        const std::uint64_t width = pack(leading, rest);
        leading = table.number<std::uint64_t>(packed_, leading_count * width);
      }
      leading_count = groups_ = table.size();
      if (!rest.empty()) continue;
      for (Key& key : keys_) key.of_group.append(gather(key.codes, table.new_rows()));
      return leading;
    }
  }

  /// Takes keys off the front of `rest`, and returns the product of their widths.
  std::uint64_t pack(Codes leading, std::span<Key*>& rest) {
    packed_.resize(leading.size());
    std::ranges::copy(leading, packed_.begin());
    std::uint64_t product = 1;
    for (; !rest.empty() && rest[0]->coder->width() <= kOpenWidth / product; rest = rest.subspan(1)) {
      const std::uint64_t width = rest[0]->coder->width();
      std::ranges::transform(packed_, rest[0]->codes, packed_.begin(),
                             [width](std::uint64_t key, std::uint32_t code) { return key * width + code; });
      product *= width;
    }
    return product;
  }

  const GroupingPlan& grouping_;
  std::size_t max_array_size_;
  std::vector<Key> keys_;
  std::vector<Key*> widest_first_;
  std::vector<GroupTable> tables_;
  std::size_t groups_ = 0;
  std::size_t totals_bytes_ = 0;
  Buffer<std::uint64_t> packed_;
  Buffer<std::uint32_t> zeros_;
  std::vector<std::string> fields_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

}  // namespace

Groups group_slice(const GroupingPlan& grouping, const PartReader& part, std::size_t first_morsel,
                   std::size_t end_morsel, const Execution& run) {
  SliceGrouper grouper(grouping, run.plan, part.segment(), part.first_row_of(first_morsel),
                       part.first_row_of(end_morsel));
  const std::size_t max_bytes = run.job.resources.memory_bytes / run.job.resources.threads;
  for (std::size_t index = first_morsel; index < end_morsel; ++index) {
    run.check();
    SegmentMorsel morsel = part.morsel(index);
    if (morsel.rows() > 0) grouper.add(morsel, max_bytes);
  }
  return grouper.finish();
}

}  // namespace ovate
