#include <random>

#include "column/sort.h"
#include "error_message.h"
#include "expression/filters.h"

namespace ovate {
namespace {

std::string random_text(std::mt19937& random, std::initializer_list<const char*> letters) {
  std::string text;
  for (auto length = random() % 4; length > 0; --length) text += letters.begin()[random() % letters.size()];
  return text;
}

TEST(Filter, BinarySearchAgreesWithTestingEachEntry) {
  std::mt19937 random(3);
  // The last two sort differently in UTF-16 than in UTF-8.
  const auto value = [&] { return random() % 8 == 0 ? Value() : random_text(random, {"a", "b", "%", "\uFF21", "😀"}); };
  for (int round = 0; round < 500; ++round) {
    std::vector<Value> values{"a"};
    while (values.size() < 30) values.push_back(value());
    const auto table = with_sorted_table(std::get<StringColumn>(column_of(values))).table;
    const ValueRange range{value(), value(), random() % 2 == 0, random() % 2 == 0};
    for (const Predicate& predicate :
         {test_among_texts(Value::Array{value(), value(), value()}), test_range(range, ColumnType::Kind::String),
          test_bound(range, StringOrder::Lexicographic), test_null(),
          test_like(random_text(random, {"a", "%", "%", "_", "!", "😀"}), "!")}) {
      const FilterPtr filter = make_column_filter({"s"}, predicate);
      for (const Truth least : {Truth::Unknown, Truth::True}) {
        ASSERT_EQ(filter->entries_at_least(table, least), filter->Filter::entries_at_least(table, least)) << round;
      }
    }
  }
}

TEST(StringOrder, SortsAsDruidDoes) {
  const auto expect_ascending = [](StringOrder order, std::vector<std::string_view> texts) {
    texts.insert(texts.begin(), std::string_view());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      for (std::size_t j = 0; j < texts.size(); ++j) {
        EXPECT_EQ(compare_strings(order, texts[i], texts[j]) < 0, i < j) << texts[i] << " and " << texts[j];
      }
    }
  };
  expect_ascending(StringOrder::Numeric, {"", "NaN", "x", "-1e3", "2.5", "9", "9007199254740992", "9007199254740993"});
  expect_ascending(StringOrder::Alphanumeric, {"", "9", "09", "10", "a", "A2", "a10", "B"});
  expect_ascending(StringOrder::Length, {"", "b", "aa", "😀", "aaa"});
  expect_ascending(StringOrder::Version,
                   {"1.0-a1", "1.0-beta", "1-rc2", "1.0-SNAPSHOT", "1.0", "1-sp", "1.0.1", "1.9", "1.10"});
}

}  // namespace
}  // namespace ovate
