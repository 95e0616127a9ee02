#include <gtest/gtest.h>

#include "base/json.h"
#include "error_message.h"
#include "segment/samples.h"

namespace ovate {
namespace {

std::vector<std::uint32_t> listed(const RowSet& rows) {
  const auto list = rows.list(0, rows.rows());
  return {list.begin(), list.end()};
}

bool holds_null(const Value& value, const ColumnInfo& info) {
  return value.is_null() ||
         (info.multi_value && value.is_array() && std::ranges::any_of(value.as_array(), &Value::is_null));
}

void expect_reads_back(const SegmentReader& segment, const SampleColumn& sample, Random& random) {
  SCOPED_TRACE(sample.schema.name);
  const ColumnReader& column = *segment.find(sample.schema.name);
  const Value::Array expected = array_of_rows(sample.column).as_array();
  ASSERT_EQ(array_of_rows(column.read(0, segment.rows())), Value(expected));
  for (int i = 0; i < 6; ++i) {
    const std::size_t begin = random() % (segment.rows() + 1), end = std::min(segment.rows(), begin + (i * i * i * 3));
    ASSERT_EQ(array_of_rows(column.read(begin, end)),
              Value(Value::Array(expected.begin() + begin, expected.begin() + end)));
  }
  RowSet nulls(segment.rows());
  column.add_null_rows(nulls);
  for (std::size_t row = 0; row < segment.rows(); ++row)
    ASSERT_EQ(nulls.contains(row), holds_null(expected[row], column.info())) << row;
}

TEST(Segment, EveryFormatReadsBackUnderEveryIndexSpec) {
  Random random(1);
  for (const std::size_t rows : {1, 2, 33, 700, 8200}) {
    const auto columns = random_columns(random, rows);
    for (const IndexSpec& spec : varied_specs()) {
      const SegmentReader segment = write_segment(columns, spec).open();
      ASSERT_EQ(segment.rows(), rows);
      segment.verify();
      for (const auto& column : columns) expect_reads_back(segment, column, random);
    }
  }
}

TEST(Segment, TheIndexGivesTheRowsOfEachString) {
  Random random(2);
  const auto columns = random_columns(random, 500);
  for (const IndexSpec& spec : varied_specs()) {
    const SegmentReader segment = write_segment(columns, spec).open();
    for (const char* name : {"string", "lists", "scalar0"}) {
      const auto strings = std::get<StringColumn>(segment.find(name)->read(0, 500));
      ASSERT_EQ(strings.table, segment.find(name)->dictionary());
      for (std::uint32_t id = 0; id < strings.table->entries.size(); ++id) {
        std::vector<std::uint32_t> expected;
        for (std::uint32_t row = 0; row < 500; ++row)
          if (std::ranges::count(strings.ids_of(row), id) > 0 || (id == 0 && strings.ids_of(row).empty()))
            expected.push_back(row);
        RowSet found(500);
        segment.find(name)->add_rows_of({&id, 1}, found);
        ASSERT_EQ(listed(found), expected) << name << " " << id;
      }
    }
  }
}

TEST(Segment, KeepsTheOrderOfColumnsAndItsMetadata) {
  const SegmentReader segment =
      write_segment({column_of_json("m", "COMPLEX<hyperUnique>", "[null]"), column_of_json("z", "LONG", "[1]"),
                     column_of_json("empty", "STRING", "[null]"), column_of_json("a", "STRING", R"(["x"])")})
          .open();
  std::vector<std::string> names;
  for (const auto& info : segment.columns()) names.push_back(info.name + (info.is_dimension ? "+" : ""));
  EXPECT_EQ(names, (std::vector<std::string>{"__time", "z+", "empty+", "a+", "m"}));
  EXPECT_EQ(segment.interval(), (Interval{0, 86'400'000}));
  EXPECT_TRUE(segment.is_sorted_by_time());
  EXPECT_EQ(segment.metadata()["rollup"], false);
  EXPECT_EQ(segment.describe()["columns"].as_array()[3]["encoding"], "dictionary, 1-byte ids, lz4");
}

TEST(Segment, ListsOfAtMostOneValueAreStoredAsSingleValues) {
  const SegmentReader segment = write_segment({column_of_json("v", "STRING", R"([["a"], [], ["b"]])")}).open();
  EXPECT_FALSE(segment.find("v")->info().multi_value);
  EXPECT_EQ(array_of_rows(segment.find("v")->read(0, 3)), parse_json(R"(["a", null, "b"])"));
}

TEST(Segment, StringsOutliveTheReader) {
  const Column column = write_segment({column_of_json("v", "STRING", R"(["kept"])")}).open().find("v")->read(0, 1);
  EXPECT_EQ(value_at(column, 0), "kept");
}

TEST(Segment, SpreadsOverFilesAndRefusesAColumnThatFitsNone) {
  Random random(3);
  const auto columns = random_columns(random, 300);
  const MemoryFiles files = write_segment(columns, {}, 30'000);
  EXPECT_TRUE(files.files.contains("00002.smoosh"));
  for (const auto& [name, bytes] : files.files) EXPECT_LE(bytes.size(), 30'000U) << name;
  const SegmentReader segment = files.open();
  for (const auto& column : columns) expect_reads_back(segment, column, random);

  EXPECT_THROW(write_segment(columns, {}, 2000), ColumnTooLarge);
  EXPECT_MENTIONS(error_message([&] { write_segment(columns, {}, 2000); }), "column \"string\"");
}

TEST(Segment, RefusesNamesThatDruidCannotStore) {
  for (const char* name : {"a,b", "a\nb", "", "index.drd"})
    EXPECT_MENTIONS(error_message([&] { write_segment({column_of_json(name, "LONG", "[1]")}); }),
                    "a column cannot be named");
}

}  // namespace
}  // namespace ovate
