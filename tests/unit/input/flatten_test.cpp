#include <gtest/gtest.h>

#include <cstdlib>

#include "base/json.h"
#include "error_message.h"
#include "input/read_text.h"

namespace ovate {
namespace {

using Kind = FlattenField::Kind;

constexpr const char* kRow = R"({"limit":2,"user":{"name":"ann","id":9007199254740993,"score":2.0},"a.b":1,)"
                             R"("n":[1,2,3,6],"items":[{"sku":"s1","qty":1},{"sku":"s2","qty":5,"tags":["x"]}]})";

/// The same field, read by following keys and from whole objects.
std::string flattened(Kind kind, const char* expression) {
  TextReading reading{{.flatten = {.fields = {{kind, "f", expression}}}}};
  const Value from_objects = reading.of(kRow).rows.at(0)["f"];
  reading.fields = {.named = {"f"}};
  EXPECT_EQ(to_json(reading.of(kRow).rows.at(0)["f"]), to_json(from_objects)) << expression;
  return to_json(from_objects);
}

TEST(Flatten, JsonPaths) {
  const std::pair<const char*, const char*> cases[] = {{"$.user.name", R"("ann")"},
                                                       {"user.name", R"("ann")"},
                                                       {"$['a.b']", "1"},
                                                       {"$.user.none.deeper", "null"},
                                                       {"$.limit.x", "null"},
                                                       {"$.n[-1]", "6"},
                                                       {"$.n[9]", "null"},
                                                       {"$.n[0,2]", "[1,3]"},
                                                       {"$.n[1:3]", "[2,3]"},
                                                       {"$.n[-2:]", "[3,6]"},
                                                       {"$.n.[0]", "1"},
                                                       {"$.none[*]", "[]"},
                                                       {"$..sku", R"(["s1","s2"])"},
                                                       {"$.items[*].qty", "[1,5]"},
                                                       {"$.user['name','x']", R"({"name":"ann"})"},
                                                       {"$.n.length()", "4"},
                                                       {"$.n.avg()", "3.0"},
                                                       {"$.n.max()", "6.0"},
                                                       {"$.n.append(7)", "[1,2,3,6,7]"},
                                                       {"$.concat($.user.name, '-', $.limit)", R"("ann-2")"},
                                                       {"$.items[?(@.qty > $.limit)].sku", R"(["s2"])"},
                                                       {"$.items[?(@.tags)].qty", "[5]"},
                                                       {"$.items[?(!@.tags || @.sku == 'none')].qty", "[1]"},
                                                       {"$.items[?(@.sku =~ /S\\d/i && @.qty in [5, 7])].qty", "[5]"},
                                                       {"$..[?(@.qty == '1')].sku", R"(["s1"])"},
                                                       {"$.n[?(@ >= 3)]", "[3,6]"},
                                                       {"$.items[*].tags", R"([null,["x"]])"}};
  for (const auto& [path, expected] : cases) EXPECT_EQ(flattened(Kind::Path, path), expected) << path;
}

TEST(Flatten, JqPrograms) {
  const std::pair<const char*, const char*> cases[] = {{".user.name", R"("ann")"},
                                                       {".items[1].sku", R"("s2")"},
                                                       {".n | add", "12"},
                                                       {".n | add / 8", "1.5"},
                                                       {"[.user.id, .user.score]", "[9007199254740993,2.0]"},
                                                       {".limit + .n[0]", "3"},
                                                       {".n[]", "1"},
                                                       {"[.none[]]", "null"},
                                                       {"empty", "null"},
                                                       {".none // \"x\"", R"("x")"},
                                                       {".limit |= 3 | .limit", "3"}};
  for (const auto& [program, expected] : cases) EXPECT_EQ(flattened(Kind::Jq, program), expected) << program;
  EXPECT_MENTIONS(error_message([] { flattened(Kind::Jq, ".user.name + 1"); }), R"(cannot flatten the field "f")");
}

TEST(Flatten, JqSeesNoEnvironment) {
  ASSERT_NE(std::getenv("PATH"), nullptr);
  EXPECT_EQ(flattened(Kind::Jq, "[env.PATH, $ENV.PATH]"), "[null,null]");
  EXPECT_THROW(check_flatten_field({Kind::Jq, "f", R"(import "x" as $x; $x)"}), BadRequest);
}

TEST(Flatten, MalformedExpressionsAreRefused) {
  for (const char* path : {"", "$.", "$..", "$[", "$['a", "$.a[?(@.b ==)]", "$.a.keys()", "$.a b", "$[?(@ =~ /(/)]"}) {
    EXPECT_THROW(check_flatten_field({Kind::Path, "f", path}), BadRequest) << path;
  }
  EXPECT_THROW(check_flatten_field({Kind::Path, "f", "$[?" + std::string(9999, '(')}), BadRequest);
  EXPECT_MENTIONS(error_message([] { check_flatten_field({Kind::Jq, "f", ".a |"}); }), "syntax error");
}

TEST(Flatten, RandomPathsNeverCrash) {
  for (std::uint32_t seed = 0; seed < 1000; ++seed) {
    Dice dice(seed);
    std::string path = "$";
    for (std::size_t count = dice.below(7); count > 0; --count) {
      path += dice.pick({".n", ".items", "..", "[", "]", "*", "[?(", "@", ")]", "-1", ":", "'", ".sum()", "==", "[0]"});
    }
    const std::string error = error_message([&] { flattened(Kind::Path, path.c_str()); });
    ASSERT_TRUE(error == "(no error)" || error.starts_with("in the path")) << path << ": " << error;
  }
}

TEST(Flatten, FieldsComeFirstAndShadowRoots) {
  TextReading reading{
      {.flatten = {.fields = {{Kind::Tree, "limit", "", {"user", "name"}}, {Kind::Root, "copy", "limit"}}}}};
  reading.fields = {.discover = true};
  EXPECT_EQ(reading.of(kRow).json(), R"([{"limit":"ann","copy":2,"a.b":1,"n":[1,2,3,6]}])");
  reading.format.flatten.use_field_discovery = false;
  EXPECT_EQ(reading.of(kRow).json(), R"([{"limit":"ann","copy":2}])");
}

}  // namespace
}  // namespace ovate
