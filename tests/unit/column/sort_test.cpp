#include "column/sort.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/parallel.h"
#include "base/strings.h"

namespace ovate {
namespace {

/// Ranks lead back to the values, and the distinct values ascend strictly and are all in use.
template <class T, class Compare>
void expect_ranked(const std::vector<T>& values, const Ranking<T>& ranking, Compare compare) {
  std::vector<bool> used(ranking.distinct.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(compare(ranking.distinct[ranking.ranks[i]], values[i]), 0) << i;
    used[ranking.ranks[i]] = true;
  }
  for (std::size_t i = 1; i < used.size(); ++i) ASSERT_LT(compare(ranking.distinct[i - 1], ranking.distinct[i]), 0);
  EXPECT_EQ(std::count(used.begin(), used.end(), false), 0);
}

int compare_texts(std::string_view left, std::string_view right) {
  return is_null(left) || is_null(right) ? is_null(right) - is_null(left) : compare_as_java(left, right);
}

}  // namespace

TEST(Ranking, StringsSortAsInJavaWithNullFirst) {
  const std::vector<std::string> pieces = {"a", "b", std::string(1, '\0'), "é", "\uFF5E", "\U0001F600", "0123456789"};
  std::mt19937 random(1);
  for (const std::size_t count : {0, 1, 2, 3, 100, 50'000}) {
    Arena arena;
    std::vector<std::string_view> texts(count);
    for (std::string_view& text : texts) {
      std::string made;
      for (auto length = random() % 8; length > 0; --length) made += pieces[random() % pieces.size()];
      if (random() % 50 != 0) text = arena.copy(made);
    }
    for (const bool padded : {false, true}) expect_ranked(texts, rank_strings(texts, padded), compare_texts);
  }
}

TEST(Ranking, LongsWhetherDenseRepeatedOrScattered) {
  std::mt19937_64 random(1);
  for (const std::uint64_t distinct : {1, 100, 1'000'000}) {
    for (const std::uint64_t step : {1ULL, 0x123456789ABCDEFULL}) {
      std::vector<std::int64_t> numbers(20'000);
      for (auto& number : numbers) number = static_cast<std::int64_t>(random() % distinct * step - 50);
      expect_ranked(numbers, rank_numbers(numbers),
                    [](auto left, auto right) { return (left > right) - (left < right); });
    }
  }
}

TEST(Ranking, ManyThreadsShareOneSort) {
  std::mt19937_64 random(1);
  Arena arena;
  std::vector<std::int64_t> numbers(300'000);
  std::vector<std::string_view> texts(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = static_cast<std::int64_t>(random() % 400'000) * 1000;
    if (i % 1000 != 0) texts[i] = arena.copy(std::to_string(numbers[i]));
  }
  with_threads(8, [&] {
    expect_ranked(texts, rank_strings(texts, true), compare_texts);
    expect_ranked(numbers, rank_numbers(numbers),
                  [](auto left, auto right) { return (left > right) - (left < right); });
  });
}

TEST(Ranking, DoublesAsInJava) {
  const std::vector<double> numbers = {-NAN, 0.0, -0.0, INFINITY, -1.5, NAN};
  EXPECT_EQ(rank_numbers(numbers).ranks, (Buffer<std::uint32_t>{4, 2, 1, 3, 0, 4}));
}

TEST(Ranking, SortedTableHoldsOnlyStringsInUse) {
  const Column all = column_of({"c", "unused", nullptr, "a", "c"});
  const StringColumn sorted = with_sorted_table(std::get<StringColumn>(take(all, Buffer<std::uint32_t>{0, 2, 3, 4})));
  EXPECT_EQ(sorted.table->entries, (Buffer<std::string_view>{{}, "a", "c"}));
  EXPECT_EQ(sorted.ids, (Buffer<std::uint32_t>{2, 0, 1, 2}));
}

}  // namespace ovate
