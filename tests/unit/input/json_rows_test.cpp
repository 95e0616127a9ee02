#include <gtest/gtest.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "error_message.h"
#include "input/read_text.h"

namespace ovate {
namespace {

std::string random_value(Dice& dice, int depth);

std::string random_object(Dice& dice, int depth, const char* space) {
  std::vector<std::string> members;
  const bool is_in_order = !dice.one_in(4);
  for (const char* key : {"t", "city", "", "n\\u00e9", "a key that is longer than any lead"}) {
    if (dice.one_in(5)) continue;
    members.push_back(text("{0}\"{1}\":{2}{3}", space, is_in_order ? key : dice.pick({"t", "x", "city"}),
                           dice.one_in(30) ? "  " : "", random_value(dice, depth)));
  }
  return text("{{{}{}}}", join(members, ","), space);
}

std::string random_value(Dice& dice, int depth) {
  if (depth < 3 && dice.one_in(60)) return random_object(dice, depth + 1, "");
  if (depth < 3 && dice.one_in(60))
    return text("[{},{}]", random_value(dice, depth + 1), random_value(dice, depth + 1));
  if (dice.one_in(15)) return dice.pick({"[]", "[ ]", R"(["a"])", "[null]", R"([ "a" , null,"b\"]" ])", R"(["a",1])"});
  if (dice.one_in(2)) {
    return dice.pick(
        {"null", "true", "false", "0", "-7", "1.5", "-2e3", "1E-2", "123456789012345678", "-9223372036854775808"});
  }
  std::string string = "\"";
  for (std::size_t count = dice.below(dice.one_in(9) ? 60 : 4); count > 0; --count) {
    string += dice.pick({"a", "b", "c", "é", "}", "{", "]", "\\\\", "\\\"", "\\n", "\\ud83d\\ude00"});
  }
  return string + '"';
}

/// What the plain parser makes of a row.
Value parsed_without_nulls(const std::string& row) {
  Value object = parse_json(row);
  std::erase_if(object.as_object(), [](const auto& member) { return member.second.is_null(); });
  return object;
}

TEST(JsonRows, AgreeWithThePlainParserInEveryLayout) {
  for (std::uint32_t seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    const bool is_array = dice.one_in(3);
    const char* space = dice.pick({"", "", " ", "\n  "});
    std::string file = is_array ? "[" : "";
    Value::Array expected;
    std::vector<std::uint64_t> lines;
    for (std::size_t left = 1 + dice.below(150); left > 0; --left) {
      const std::string row = random_object(dice, 0, space);
      expected.push_back(parsed_without_nulls(row));
      lines.push_back(std::ranges::count(file, '\n') + 1);
      file +=
          row + (is_array ? (left == 1 ? "]" : dice.pick({",", ",\n"})) : dice.pick({"\n", "\n", "\r\n", "\n\n", ""}));
    }
    const ReadRows read = dice.awkward({}).of(file);
    ASSERT_TRUE(read.unparseable.empty()) << "seed " << seed << ": " << read.unparseable[0].reason;
    ASSERT_TRUE(read.rows == expected) << "seed " << seed;
    ASSERT_TRUE(std::ranges::equal(read.origins, lines, {}, &RowOrigin::line)) << "seed " << seed;
  }
}

TEST(JsonRows, DamagedLinesAreRejectedJustWhenThePlainParserRejectsThem) {
  for (std::uint32_t seed = 0; seed < 1500; ++seed) {
    Dice dice(seed);
    const std::string good = random_object(dice, 0, "");
    std::string damaged = good;
    const std::size_t at = dice.below(damaged.size());
    // These give rows on purpose, or another failure: a broken character, a half surrogate, a number past 64 bits.
    if ((damaged[at] & 0x80) != 0 || good.find("\\ud") != std::string::npos || good.find("223372") != std::string::npos)
      continue;
    damaged.replace(at, dice.below(2), dice.pick({"", "\"", ":", "x", "0", ".", "\\", "\t", "-", "["}));
    if (damaged.find("\"x") != std::string::npos) continue;
    Value expected;
    const bool is_valid = error_message([&] { expected = parsed_without_nulls(damaged); }) == "(no error)";
    const ReadRows read = TextReading().of(text("{0}\n{1}\n{0}\n", good, damaged));
    ASSERT_EQ(read.unparseable.empty(), is_valid) << damaged;
    ASSERT_EQ(read.rows.back(), parsed_without_nulls(good)) << damaged;
    if (is_valid) {
      ASSERT_EQ(read.rows.at(1), expected) << damaged;
    }
  }
}

TEST(JsonRows, AFirstLineThatIsCutShortIsOneBadRow) {
  const ReadRows read = TextReading().of("{\"t\":1,\n{\"t\":2}\n[3]\n{\"t\":4}{\"t\":\"5\n");
  EXPECT_EQ(read.json(), R"([{"t":2},{"t":4}])");
  ASSERT_EQ(read.unparseable.size(), 3);
  EXPECT_EQ(read.unparseable[2].origin.text, "{\"t\":\"5");
}

TEST(JsonRows, AColonAfterAValueIsABadRow) {
  const ReadRows read = TextReading().of("{\"t\":1}\n{\"o\":[\"a\":\"2\"},\"s\":1}\n{\"o\":[\"a\":1}]}\n");
  EXPECT_EQ(read.json(), R"([{"t":1}])");
  EXPECT_EQ(read.unparseable.size(), 2);
}

TEST(JsonRows, TruncatedArraysAndIndentedObjectsFail) {
  EXPECT_MENTIONS(TextReading().failure("[{\"t\":1},\n{\"t\":2}"), "truncated");
  EXPECT_MENTIONS(TextReading().failure("{\n \"t\":1\n}\n{\n \"t\":"), "truncated");
}

TEST(JsonRows, KeepWhatDruidLoses) {
  const ReadRows read = TextReading().of(R"({"id":18446744073709551617,"s":"\ud83d!"})");
  EXPECT_EQ(read.json(), R"([{"id":"18446744073709551617","s":"?!"}])");
  EXPECT_EQ(read.corrections.size(), 1);
}

TEST(JsonRows, NestingIsLimited) {
  const ReadRows read = TextReading().of("{\"a\":" + std::string(5000, '[') + std::string(5000, ']') + "}");
  EXPECT_MENTIONS(read.unparseable.at(0).reason, "nested more than 200 levels");
}

TEST(JsonRows, DiscoveryAsStringsSkipsObjectsAndOrdersByFirstValue) {
  TextReading reading;
  reading.fields = {.named = {"kept"}, .discover = true, .excluded = {"x"}};
  EXPECT_EQ(reading.of(R"({"a":null,"b":1,"o":{"k":1},"l":[[1]],"kept":{},"x":1} {"a":2,"b":[3]})").json(),
            R"([{"b":1,"kept":{}},{"b":[3],"a":2}])");
  EXPECT_EQ(reading.of(R"({"x":["y"],"kept":["k"],"a":["p",null]} {"a":["q"]} {"a":"r"} {"x":["z"]})").json(),
            R"([{"kept":["k"],"a":["p",null]},{"a":"q"},{"a":"r"},{}])");
}

TEST(JsonRows, MixedNumbersBecomeDoublesOnlyWhereNothingIsLost) {
  TextReading reading;
  reading.fields = {.named = {"n", "big", "s"}, .numeric = {"n", "big"}};
  EXPECT_EQ(reading.of(R"({"n":1,"big":9007199254740993,"s":1} {"n":1.5,"big":1.5,"s":1.5})").json(),
            R"([{"n":1.0,"big":9007199254740993,"s":1},{"n":1.5,"big":1.5,"s":1.5}])");
}

TEST(JsonRows, FeaturesAllowWhatTheyName) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"ALLOW_SINGLE_QUOTES", R"({'a':'x"\'}'})", R"([{"a":"x\"'}"}])"},
      {"ALLOW_UNQUOTED_FIELD_NAMES", "{a : {b_1:2}}", R"([{"a":{"b_1":2}}])"},
      {"ALLOW_COMMENTS", R"({"a":/* b */1} // c)", R"([{"a":1}])"},
      {"ALLOW_YAML_COMMENTS", R"({"a":1} # c)", R"([{"a":1}])"},
      {"ALLOW_UNQUOTED_CONTROL_CHARS", "{\"a\":\"\t\"}", R"([{"a":"\t"}])"},
      {"ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER", R"({"a":"\q"})", R"([{"a":"q"}])"},
      {"ALLOW_NUMERIC_LEADING_ZEROS", R"({"a":-007})", R"([{"a":-7}])"},
      {"ALLOW_LEADING_DECIMAL_POINT_FOR_NUMBERS", R"({"a":.5})", R"([{"a":0.5}])"},
      {"ALLOW_NON_NUMERIC_NUMBERS", R"({"a":NaN,"b":[-Infinity]})", R"([{"a":"NaN","b":["-Infinity"]}])"},
      {"ALLOW_MISSING_VALUES", R"({"a":[,1,,]})", R"([{"a":[null,1,null,null]}])"},
      {"ALLOW_TRAILING_COMMA", R"({"a":[1,],})", R"([{"a":[1]}])"}};
  for (const auto& [feature, row, expected] : cases) {
    EXPECT_EQ(TextReading().of(row).unparseable.size(), 1) << feature;
    const ReadRows read = TextReading{{.json_features = {feature}}}.of(row);
    EXPECT_EQ(read.json(), expected);
    EXPECT_TRUE(read.unparseable.empty()) << feature;
  }
}

}  // namespace
}  // namespace ovate
