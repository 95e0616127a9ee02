#include <gtest/gtest.h>

#include "base/json.h"
#include "error_message.h"
#include "segment/samples.h"

namespace ovate {
namespace {

TEST(AutomaticColumn, TakesTheTypeThatDruidGivesItsValues) {
  const struct {
    const char* given;
    const char* type;
    const char* read = given;
  } cases[] = {
      {"[null, null]", "STRING"},
      {"[true, null, false]", "LONG", "[1, null, 0]"},
      {"[true, 7]", "LONG", "[1, 7]"},
      {"[1, 2.5]", "DOUBLE"},
      {R"([1, "two", 3.5])", "STRING"},
      {"[[], [null]]", "ARRAY<LONG>"},
      {"[[1, 2.5], [true]]", "ARRAY<DOUBLE>", "[[1.0, 2.5], [1]]"},
      {R"([[1, "a", true, 1e7]])", "ARRAY<STRING>", R"([["1", "a", "true", "1.0E7"]])"},
      {R"(["x", []])", "ARRAY<STRING>"},
      {"[{}, null]", "COMPLEX<json>"},
      {"[[[1], 2], true]", "COMPLEX<json>"},
  };
  for (const auto& [given, type, read] : cases) {
    const SegmentReader segment = write_segment({column_of_json("v", "auto", given)}).open();
    EXPECT_EQ(segment.find("v")->info().type.signature(), type) << given;
    EXPECT_EQ(array_of_rows(segment.find("v")->read(0, segment.rows())), parse_json(read)) << given;
  }
}

TEST(AutomaticColumn, KeepsADeclaredTypeWhereTheValuesNameNone) {
  const auto stored_type = [](const char* type, const char* json) {
    SampleColumn column = column_of_json("v", "auto", json);
    column.schema.type = ColumnType::parse(type);
    return write_segment({column}).open().find("v")->info().type.signature();
  };
  EXPECT_EQ(stored_type("DOUBLE", "[null]"), "DOUBLE");
  EXPECT_EQ(stored_type("ARRAY<STRING>", "[null]"), "ARRAY<STRING>");
  EXPECT_EQ(stored_type("ARRAY<DOUBLE>", "[[], [null]]"), "ARRAY<DOUBLE>");
  EXPECT_MENTIONS(error_message([&] { stored_type("LONG", R"(["x"])"); }), "not cast to LONG");
}

TEST(AutomaticColumn, ReadsOnePath) {
  const char* rows =
      R"([{"n": 1, "d": 0.5, "s": "x", "v": 1, "a.b": [1, 2, 3], "o": [{"k": true}]}, {"v": "y", "d": 2.0}, null])";
  for (const IndexSpec& spec : varied_specs()) {
    const SegmentReader segment = write_segment({column_of_json("v", "auto", rows)}, spec).open();
    const auto at = [&](const NestedPath& path) { return segment.find("v")->read_path(path, 0, 3); };
    EXPECT_TRUE(std::holds_alternative<LongColumn>(at({"n"})));
    EXPECT_TRUE(std::holds_alternative<StringColumn>(at({"s"})));
    const std::pair<NestedPath, const char*> cases[] = {
        {{"n"}, "[1, null, null]"},         {{"d"}, "[0.5, 2.0, null]"},          {{"s"}, R"(["x", null, null])"},
        {{"v"}, R"([1, "y", null])"},       {{"a.b"}, "[[1, 2, 3], null, null]"}, {{"a.b", -1}, "[3, null, null]"},
        {{"a.b", 3}, "[null, null, null]"}, {{"o", 0, "k"}, "[1, null, null]"},   {{"o"}, "[null, null, null]"}};
    for (const auto& [path, expected] : cases) EXPECT_EQ(array_of_rows(at(path)), parse_json(expected));
  }
}

}  // namespace
}  // namespace ovate
