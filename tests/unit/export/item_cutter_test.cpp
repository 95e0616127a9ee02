#include "export/item_cutter.h"

#include <gtest/gtest.h>

#include <random>

#include "base/json.h"
#include "cluster/druid_client.h"
#include "export/split.h"

namespace ovate {
namespace {

/// Long enough to fill whole blocks, with or without bytes that mean something outside a string.
std::string awkward_text(std::mt19937& random) {
  constexpr std::string_view kAwkward = "{}[]\"\\,";
  std::string text(random() % 200, 'x');
  for (char& byte : text) {
    if (random() % 60 == 0) byte = kAwkward[random() % kAwkward.size()];
  }
  return text;
}

Value cut(std::string_view json, std::size_t piece_bytes) {
  Value items = Value::array();
  ItemCutter cutter([&](std::string_view item) { items.push_back(parse_json(item)); });
  for (std::size_t at = 0; at < json.size(); at += piece_bytes) cutter.feed(json.substr(at, piece_bytes));
  cutter.finish();
  return items;
}

TEST(ItemCutter, FindsTheItemsHoweverTheBytesArrive) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    Value items = Value::array();
    for (auto count = random() % 4; count > 0; --count) {
      const Value nested = Value::object({{awkward_text(random), awkward_text(random)}});
      items.push_back(Value::object({{"events", Value::array({awkward_text(random), nested, awkward_text(random)})}}));
    }
    EXPECT_EQ(cut(round % 2 == 0 ? to_json(items) : to_indented_json(items), 1 + random() % 400), items);
  }
}

TEST(ItemCutter, TakesNoPrefixForAWholeReply) {
  const std::string_view json = R"([{"a":["}]"]},{"b":{}}])";
  for (std::size_t size = 0; size < json.size(); ++size) EXPECT_THROW(cut(json.substr(0, size), 5), DruidError);
  EXPECT_THROW(cut(R"({"error":"Query timeout"})", 5), DruidError);
  EXPECT_THROW(cut("[][]", 5), DruidError);
}

TEST(Split, SurvivesItsJson) {
  const Split split{Value::object({{"queryType", "scan"}}),
                    {{"__time", {ColumnType::Kind::Long}, true}, {"tags", {}, false, true}},
                    "http://broker:8082",
                    {{kEternity, "v1", 3, 42, true, {"http://historical:8083"}}}};
  const Split copy = Split::from_json(parse_json(to_json(split.to_json())));
  EXPECT_EQ(copy.to_json(), split.to_json());
  EXPECT_EQ(copy.pieces.at(0).interval, kEternity);
  EXPECT_EQ(copy.pieces.at(0).rows, 42);
  EXPECT_TRUE(copy.fields.at(1).is_multi_value);
}

}  // namespace
}  // namespace ovate
