#include "base/json.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/json_reader.h"
#include "base/strings.h"
#include "error_message.h"

namespace ovate {

TEST(Json, RoundTripsEveryKind) {
  const std::string json = R"({"a":[1,2.5,null,true,"x\n\u0001é"],"b":{},"c":1.0E-5})";
  EXPECT_EQ(to_json(parse_json(json)), json);
  EXPECT_EQ(parse_json(to_indented_json(parse_json(json))), parse_json(json));
}

TEST(Json, LastOfEqualKeysWins) { EXPECT_EQ(to_json(parse_json(R"({"a":1,"b":2,"a":3})")), R"({"a":3,"b":2})"); }

TEST(Json, ErrorsNameTheLine) {
  EXPECT_MENTIONS(error_message([] { parse_json("{\n\"a\": tru}"); }), "line 2");
  EXPECT_MENTIONS(error_message([] { parse_json(std::string(300, '[') + std::string(300, ']')); }), "nested");
  for (const char* json : {"", "{} x", "{\"a\":1,}", "[1", "nul", "1 2"}) EXPECT_THROW(parse_json(json), BadRequest);
}

TEST(JsonReader, NamesThePathAndWhatWasExpected) {
  const Value spec = parse_json(R"({"a":[{"rows":"many"}]})");
  EXPECT_EQ(error_message([&] { JsonReader(spec)["a"].items()[0]["rows"].as_long(); }),
            R"(a[0].rows: expected a whole number, found "many")");
}

TEST(JsonReader, WarnsOfUnknownKeysWithTheNearestKnownOne) {
  const Value spec = parse_json(R"({"rolup":true,"type":"x"})");
  const JsonReader reader(spec);
  reader.accept({"type", "rollup"});
  EXPECT_EQ(join(reader.unknown_key_warnings(), ";"), "rolup: unknown key, ignored; the nearest known one is rollup");
}

TEST(Strings, NumbersAreSpelledAsInJava) {
  EXPECT_EQ(number_text(2.0), "2.0");
  EXPECT_EQ(number_text(-0.0), "-0.0");
  EXPECT_EQ(number_text(0.001), "0.001");
  EXPECT_EQ(number_text(1e7), "1.0E7");
  EXPECT_EQ(number_text(1.25e-10), "1.25E-10");
  EXPECT_EQ(number_text(0.1F), "0.1");
}

TEST(Strings, CharactersBeyondTheBasicPlaneSortAsSurrogates) {
  EXPECT_LT(compare_as_java("\U0001F600", "\uFF5E"), 0);
  EXPECT_GT(compare_as_java("\U0001F600", "\uD7FF"), 0);
  EXPECT_LT(compare_as_java("a", "ab"), 0);
}

}  // namespace ovate
