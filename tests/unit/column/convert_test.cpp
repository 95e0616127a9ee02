#include "column/convert.h"

#include <random>

#include "base/json.h"
#include "error_message.h"

namespace ovate {
namespace {

/// Each value as it was read, or as its reason if it was reported.
template <class T>
std::string read(std::string_view json, NumberUse use = NumberUse::Dimension) {
  ConversionReport report;
  const ColumnPtr numbers = to_numbers<T>(share(column_of(parse_json(json).as_array())), "n", use, report);
  Value::Array values;
  for (std::size_t row = 0; row < row_count(*numbers); ++row) values.push_back(value_at(*numbers, row));
  for (const BadValue& bad : report.bad_values) values[bad.row] = bad.reason.substr(0, bad.reason.find(':'));
  return to_json(values);
}

TEST(Convert, ReadsDecimalsAsLongsOnlyWhereExact) {
  EXPECT_EQ(
      read<std::int64_t>(R"(["+7", "007", "5.", "1e3", "1200e-2", "9007199254740993.0", "0.0", "1.9", "-", "."])"),
      R"([7,7,5,1000,12,9007199254740993,0,"is not a whole number","is not a number","is not a number"])");
  EXPECT_EQ(read<std::int64_t>(R"(["1.9", " -2.5 ", "NaN"])", NumberUse::Metric), R"([1,-2,"is not a number"])");
}

TEST(Convert, ReportsWhatIsTooLarge) {
  const std::string too_large = R"("is too large for a long")";
  EXPECT_EQ(read<std::int64_t>(R"(["9223372036854775808", "-9223372036854775809", 1e19, "-9223372036854775808"])",
                               NumberUse::Metric),
            text("[{0},{0},{0},-9223372036854775808]", too_large));
  EXPECT_EQ(read<float>(R"(["1e39", 1e39])"), R"(["is too large for a float","is too large for a float"])");
  EXPECT_EQ(read<double>(R"(["1e999", "-Infinity", "inf"])"),
            R"(["is too large for a double","-Infinity","is not a number"])");
}

TEST(Convert, TakesCommasOnlyBetweenGroupsOfThree) {
  EXPECT_EQ(read<double>(R"(["-1,234.5", "1,5", "0,125", "1234,567", "1.234,5", "N/A"])"),
            R"([-1234.5,"is not a number","is not a number","is not a number","is not a number",null])");
}

TEST(Convert, QuickIntegersAgreeWithThePlainParser) {
  std::mt19937 random(1);
  std::vector<Value> texts;
  for (int i = 0; i < 20'000; ++i) {
    std::string digits(random() % 11, 0);
    for (char& c : digits) c = random() % 8 == 0 ? "-/:+ x"[random() % 6] : static_cast<char>('0' + random() % 10);
    texts.emplace_back(digits);
  }
  ConversionReport report;
  const ColumnPtr numbers = to_numbers<std::int64_t>(share(column_of(texts)), "n", NumberUse::Dimension, report);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const auto expected = parse_long(texts[row].as_string());
    ASSERT_EQ(value_at(*numbers, row), expected ? Value(*expected) : Value()) << texts[row].as_string();
  }
}

template <class T>
void expect_decimals_as_the_c_library(T (*parse)(const char*, char**)) {
  std::mt19937 random(2);
  std::vector<Value> texts;
  for (int i = 0; i < 20'000; ++i) {
    std::string digits(1 + random() % 18, 0);
    for (char& c : digits) c = static_cast<char>('0' + random() % 10);
    texts.emplace_back((i % 2 == 0 ? "-" : "") + digits.insert(random() % (digits.size() + 1), i % 5 == 0 ? "" : "."));
  }
  ConversionReport report;
  const ColumnPtr numbers = to_numbers<T>(share(column_of(texts)), "n", NumberUse::Dimension, report);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const std::string& digits = texts[row].as_string();
    ASSERT_EQ(to_json(value_at(*numbers, row)), to_json(parse(digits.c_str(), nullptr))) << digits;
  }
}

TEST(Convert, QuickDecimalsAreCorrectlyRounded) {
  expect_decimals_as_the_c_library(std::strtod);
  expect_decimals_as_the_c_library(std::strtof);
}

}  // namespace
}  // namespace ovate
