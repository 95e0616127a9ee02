#include "ingest/row_order.h"

#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "column/gather.h"
#include "column/sort.h"

// A row's sort key is one long string of bits: each column's value, in as few bits as its range needs. Every round
// sorts the rows that still tie by as many further bits as fit into a word beside the row's place among them.

namespace ovate {
namespace {

using Range = RowOrder::Range;

constexpr std::size_t kRowsPerTask = 1 << 15;

/// Divides multiples of a number by a shift and a multiplication.
class ExactDivisor {
 public:
  explicit ExactDivisor(std::uint64_t divisor) : shift_(std::countr_zero(divisor)), limit_(-1ULL / divisor) {
    const std::uint64_t odd = divisor >> shift_;
    inverse_ = odd;
    for (int round = 0; round < 5; ++round) inverse_ *= 2 - odd * inverse_;
  }

  std::uint64_t divide(std::uint64_t multiple) const { return std::rotr(multiple * inverse_, shift_); }
  bool divides(std::uint64_t number) const { return divide(number) <= limit_; }

 private:
  int shift_;
  std::uint64_t limit_;
  std::uint64_t inverse_;
};

/// A column's share of the key, of which the low `bits` are yet to be sorted by.
struct KeyField {
  enum class Source : std::uint8_t { Ids, Words, Presence };

  std::shared_ptr<const LoadedColumn> column;
  Source source = Source::Ids;
  int bits = 0;
  /// Words count in steps from the least, so that the days of a year take nine bits.
  std::uint64_t least = 0;
  ExactDivisor step{1};

  /// Shifts the top `count` of the remaining bits into each row's key.
  void append_to(std::span<std::uint64_t> keys, const std::uint32_t* rows, int count) const {
    const auto append = [keys, rows, count, unused = bits - count](auto value_of) {
      const std::uint64_t mask = (std::uint64_t{1} << count) - 1;
      for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = keys[i] << count | (value_of(rows[i]) >> unused & mask);
    };
    const Cells& cells = column->cells();
    if (source == Source::Ids) append([ids = cells.ids.data()](std::uint32_t row) { return ids[row]; });
    if (source == Source::Presence) append([nulls = cells.nulls.data()](std::uint32_t row) { return nulls[row] ^ 1U; });
    if (source == Source::Words) {
      append([words = cells.words.data(), least = least, step = step](std::uint32_t row) {
        return step.divide(words[row] - least);
      });
    }
  }
};

KeyField field_of_words(const std::shared_ptr<const LoadedColumn>& column) {
  const Buffer<std::int64_t>& words = column->cells().words;
  const auto [lowest, highest] = least_and_greatest(words);
  const auto least = static_cast<std::uint64_t>(lowest);
  std::uint64_t step = highest - least;
  if (step == 0) return {};
  ExactDivisor divisor(step);
  for (std::size_t row = 0; row < words.size() && step > 1; ++row) {
    if (!divisor.divides(words[row] - least)) divisor = ExactDivisor(step = std::gcd(step, words[row] - least));
  }
  return {column, KeyField::Source::Words, static_cast<int>(std::bit_width((highest - least) / step)), least, divisor};
}

/// Hands out the key's bits from the most significant on, loading columns as they are reached.
class KeyBits {
 public:
  struct Piece {
    KeyField field;
    int count;
  };

  KeyBits(std::size_t columns, const ColumnLoader& load) : columns_(columns), load_(load) {}

  /// At most `bits` in all. None at the end of the key.
  std::vector<Piece> next(int bits) {
    std::vector<Piece> pieces;
    while (bits > 0 && (!pending_.empty() || load_next_column())) {
      KeyField& field = pending_.back();
      const int count = std::min(bits, field.bits);
      if (count > 0) pieces.push_back({field, count});
      bits -= count;
      field.bits -= count;
      if (field.bits == 0) pending_.pop_back();
    }
    return pieces;
  }

 private:
  bool load_next_column() {
    if (next_column_ == columns_) return false;
    const std::shared_ptr<const LoadedColumn> column = load_(next_column_++);
    const Cells& cells = column->cells();
    if (cells.holds_words()) {
      pending_.push_back(field_of_words(column));
      if (!cells.nulls.empty()) pending_.push_back({column, KeyField::Source::Presence, 1});
    } else {
      const std::size_t highest_id = std::max<std::size_t>(column->id_limit(), 1) - 1;
      pending_.push_back({column, KeyField::Source::Ids, static_cast<int>(std::bit_width(highest_id))});
    }
    return true;
  }

  const std::size_t columns_;
  const ColumnLoader& load_;
  std::size_t next_column_ = 0;
  /// The next field is last.
  std::vector<KeyField> pending_;
};

/// Sorts some ranges of `order` by the pieces, and returns the ranges that still tie.
std::vector<Range> refine(Buffer<std::uint32_t>& order, std::span<const Range> ranges,
                          const std::vector<KeyBits::Piece>& pieces, int place_bits) {
  Buffer<std::uint32_t> all_rows;
  for (const Range range : ranges) all_rows.append({&order[range.begin], range.size()});
  Buffer<std::uint64_t> all_keys(all_rows.size(), 0);
  parallel_stretches(all_keys.size(), 2 * kRowsPerTask, [&](std::size_t begin, std::size_t end) {
    for (const auto& [field, count] : pieces) field.append_to({&all_keys[begin], end - begin}, &all_rows[begin], count);
  });

  std::vector<Range> ties;
  const std::uint64_t place_mask = (std::uint64_t{1} << place_bits) - 1;
  std::uint64_t* keys = all_keys.data();
  const std::uint32_t* rows = all_rows.data();
  for (const Range range : ranges) {
    const std::uint32_t size = range.size();
    for (std::uint32_t i = 0; i < size; ++i) keys[i] = keys[i] << place_bits | i;
    if (!std::is_sorted(keys, keys + size)) sort_keys(std::span(keys, size));
    for (std::uint32_t i = 0; i < size; ++i) order[range.begin + i] = rows[keys[i] & place_mask];
    for (std::uint32_t first = 0, end = 1; first < size; first = end++) {
      while (end < size && (keys[first] ^ keys[end]) <= place_mask) ++end;
      if (end - first > 1) ties.push_back({range.begin + first, range.begin + end});
    }
    keys += size;
    rows += size;
  }
  return ties;
}

std::vector<std::span<const Range>> split_into_tasks(const std::vector<Range>& ranges) {
  std::vector<std::span<const Range>> tasks;
  for (std::size_t first = 0, end = 0; first < ranges.size(); first = end) {
    for (std::size_t rows = 0; end < ranges.size() && rows < kRowsPerTask; ++end) rows += ranges[end].size();
    tasks.emplace_back(&ranges[first], end - first);
  }
  return tasks;
}

}  // namespace

RowOrder sort_rows(std::size_t rows, std::size_t columns, const ColumnLoader& load) {
  RowOrder order{row_numbers(rows)};
  if (rows > 1) order.ties.push_back({0, static_cast<std::uint32_t>(rows)});
  for (KeyBits key(columns, load); !order.ties.empty();) {
    const int place_bits = std::bit_width(std::ranges::max(order.ties, {}, &Range::size).size() - 1);
    const std::vector<KeyBits::Piece> pieces = key.next(64 - place_bits);
    if (pieces.empty()) break;
    const std::vector<std::span<const Range>> tasks = split_into_tasks(order.ties);
    std::vector<std::vector<Range>> ties(tasks.size());
    parallel_for(tasks.size(),
                 [&](std::size_t task) { ties[task] = refine(order.rows, tasks[task], pieces, place_bits); });
    order.ties.clear();
    for (const std::vector<Range>& some : ties) order.ties.insert(order.ties.end(), some.begin(), some.end());
  }
  return order;
}

}  // namespace ovate
