// What each function gives is settled by Druid's answers in tests/conformance.

#include "expression/expression.h"

#include <random>

#include "base/json.h"
#include "error_message.h"
#include "expression/coercion.h"
#include "expression/node.h"

namespace ovate {
namespace {

ColumnPtr column(std::string_view json) { return share(column_of(parse_json(json).as_array())); }

std::string parse_error(const std::string& source) {
  return error_message([&] { Expression::parse(source); });
}

std::string run_error(const std::string& source) {
  return error_message([&] { Expression::parse(source)->evaluate({1, {{"n", column("[40]")}}}); });
}

std::string repeated(std::string_view piece, int count) {
  std::string out;
  while (count-- > 0) out += piece;
  return out;
}

std::string random_expression(std::mt19937& random, int depth) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  if (depth == 0 || random() % 5 == 0) {
    return pick({"l", "l", "k", "d", "s", "s", "mixed", "flag", "missing", "0", "2", "-1.5", "'7'", "'x'", "null"});
  }
  std::string out;
  for (const char* c = pick({"(# + #)",
                             "(# - #)",
                             "(# * #)",
                             "(# / #)",
                             "(# % #)",
                             "(# ^ 2)",
                             "(# < #)",
                             "(# == #)",
                             "(# && #)",
                             "(# || #)",
                             "!#",
                             "(- #)",
                             "if(#, #, #)",
                             "case_searched(#, #, #, #)",
                             "nvl(#, #)",
                             "isnull(#)",
                             "abs(#)",
                             "round(#)",
                             "round(#, 1)",
                             "max(#, #)",
                             "div(#, #)",
                             "safe_divide(#, #)",
                             "floor(#)",
                             "concat(#, #)",
                             "strlen(#)",
                             "cast(#, 'LONG')",
                             "cast(#, 'DOUBLE')",
                             "cast(#, 'STRING')",
                             "timestamp_floor(#, 'PT1S')",
                             "fold((x, y) -> x + y + #, [1, 2], #)"});
       *c != 0; ++c) {
    out += *c == '#' ? random_expression(random, depth - 1) : std::string(1, *c);
  }
  return out;
}

TEST(Expression, BatchesAgreeWithSingleRows) {
  const Batch batch{7,
                    {{"l", column("[7, -3, 0, null, 9223372036854775807, 2, 2]")},
                     {"k", column("[0, 1, -1, 5, -1, 2000, 0]")},
                     {"d", column("[2.5, null, -0.0, 1e300, -7.25, 0.0, 3.0]")},
                     {"s", column(R"(["7", "x", null, "7", "true", "", "2.5"])")},
                     {"mixed", column(R"([7, 7.5, "2", null, [3], {"a": 1}, false])")},
                     {"flag", column("[true, false, null, true, true, false, true]")}}};
  std::mt19937 random(7);
  int compared = 0;
  for (int i = 0; i < 2500; ++i) {
    const std::string source = random_expression(random, 3);
    if (parse_error(source) != "(no error)") continue;
    BadValues failures;
    const ColumnPtr results = Expression::parse(source)->evaluate_input(batch, "v", failures);
    std::vector<std::string> names;
    const Node root = parse_node(source, names);
    for (std::uint32_t row = 0; row < batch.rows; ++row, ++compared) {
      std::vector<Value> values(names.size());
      std::vector<const Value*> fields;
      for (std::size_t j = 0; j < names.size(); ++j)
        fields.push_back(&(values[j] = canonical(value_at(*batch[names[j]], row))));
      Value expected;
      const bool fails = error_message([&] { expected = evaluate_row(root, fields); }) != "(no error)";
      ASSERT_EQ(std::ranges::count(failures, row, &BadValue::row), fails ? 1 : 0) << source << " in row " << row;
      ASSERT_EQ(to_json(value_at(*results, row)), to_json(expected)) << source << " in row " << row;
    }
  }
  EXPECT_GT(compared, 12'000);
}

TEST(Expression, ReportsARowThatFailsWithItsInputs) {
  BadValues failures;
  const Batch batch{2, {{"a", column("[6, 6]")}, {"b", column("[3, 0]")}}};
  const ColumnPtr results = Expression::parse("a / b")->evaluate_input(batch, "ratio", failures);
  EXPECT_EQ(value_at(*results, 0), Value(2));
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0].column, "ratio");
  EXPECT_EQ(to_json(failures[0].value), R"({"a":6,"b":0})");
  EXPECT_MENTIONS(failures[0].reason, "division by zero");
}

TEST(Expression, AnEscapedBracketLeavesItsClassAsItIs) {
  BadValues failures;
  const Batch batch{2, {{"s", column(R"(["[b", "[1"])")}}};
  const ColumnPtr found =
      Expression::parse(R"(regexp_like(s, '[\\[]\\p{Alpha}'))")->evaluate_input(batch, "x", failures);
  EXPECT_EQ(value_at(*found, 0), Value(1));
  EXPECT_EQ(value_at(*found, 1), Value(0));
}

TEST(Expression, SaysWhereAndWhyItCannotBeRead) {
  EXPECT_MENTIONS(parse_error("a + * b"), "expected a value, a name or (, at character 5");
  EXPECT_MENTIONS(parse_error("a = 1"), "expected an operator or the end, at character 3");
  EXPECT_MENTIONS(parse_error("lookup(a, 'names')"), "\"lookup\" is unknown or not supported");
  EXPECT_MENTIONS(parse_error("strlen(a, b)"), "strlen takes 1 argument, not 2");
  EXPECT_MENTIONS(parse_error("'open"), "expected a closing '");
  EXPECT_MENTIONS(parse_error("map((x, y) -> x, a)"), "a parameter for each");
  EXPECT_MENTIONS(parse_error("timestamp_floor(a, 'day')"), "day");
}

TEST(Expression, RefusesWhatIsPastItsLimits) {
  EXPECT_MENTIONS(parse_error(repeated("(", 100'000)), "nested more than");
  EXPECT_MENTIONS(parse_error(repeated("!", 100'000)), "nested more than");
  EXPECT_MENTIONS(parse_error("n" + repeated(" + n", 2000)), "build on each other");
  EXPECT_MENTIONS(run_error("regexp_like(repeat('a', n) + '!', '^(?=a)(a|aa|a)+$')"), "backtracks too much");
  EXPECT_EQ(run_error("n" + repeated(" + n", 900)), "(no error)");
  EXPECT_MENTIONS(run_error("repeat('ab', n * 1000000000)"), "larger than the limit");
  EXPECT_MENTIONS(run_error("array_slice([1], 0, n * 1000000000)"), "larger than the limit");
  EXPECT_MENTIONS(run_error("fold((x, all) -> all + all, array_slice([1], 0, n), 'a')"), "larger than the limit");
  EXPECT_MENTIONS(run_error("fold((x, all) -> array(all), array_slice([1], 0, 10 * n), [1])"), "nested more than");
}

}  // namespace
}  // namespace ovate
