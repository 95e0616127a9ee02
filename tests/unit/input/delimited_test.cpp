#include <gtest/gtest.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "error_message.h"
#include "input/read_text.h"
#include "input/text/byte_scan.h"

namespace ovate {
namespace {

TextReading csv_of(std::vector<std::string> named) {
  TextReading reading = TextReading::csv();
  reading.fields = {.time_column = "t", .named = std::move(named)};
  return reading;
}

std::string random_text(Dice& dice, std::initializer_list<const char*> pieces) {
  std::string text;
  for (std::size_t count = dice.below(dice.one_in(20) ? 100 : 5); count > 0; --count) text += dice.pick(pieces);
  return text;
}

/// A table that is written down together with what must be read from it.
struct RandomTable {
  std::string text;
  Value::Array rows;
  std::vector<std::uint64_t> lines;

  RandomTable(Dice& dice, const std::string& separator, bool quoting) {
    const std::size_t width = 1 + dice.below(6);
    const char* ending = dice.one_in(3) ? "\r\n" : "\n";
    text = "t";
    for (std::size_t column = 1; column < width; ++column) text += ovate::text("{}c{}", separator, column);
    for (std::size_t row = dice.below(250); row > 0; --row) {
      text += dice.one_in(20) ? std::string(ending) + ending : ending;
      lines.push_back(std::ranges::count(text, '\n') + 1);
      text += std::to_string(row);
      rows.push_back(Value::object({{"t", std::to_string(row)}}));
      const std::size_t written = dice.one_in(10) ? 1 + dice.below(width) : width;
      for (std::size_t column = 1; column < written; ++column) {
        text += separator;
        const Value value = quoting && dice.one_in(3) ? write_quoted(dice) : write_bare(dice);
        if (!value.is_null()) rows.back().set(ovate::text("c{}", column), value);
      }
      if (dice.one_in(20)) text += separator;
    }
    if (dice.one_in(2)) text += ending;
  }

  Value write_bare(Dice& dice) {
    const std::string value = random_text(dice, {"a", "é", " ", "5\"", "\\", "x:y"});
    text += value;
    return value.empty() ? Value() : Value(value);
  }

  Value write_quoted(Dice& dice) {
    const std::string value = random_text(dice, {"a", ",", "\n", "\r\n", "\"", "\",\"", "😀"});
    text += '"';
    for (const char byte : value) text.append(byte == '"' ? 2 : 1, byte);
    text += '"';
    return value;
  }
};

TEST(Delimited, ReadsRandomTablesWhereverBlocksEnd) {
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const std::string separator = dice.pick({",", ",", ",", "\t", "::"});
    const RandomTable table(dice, separator, separator == ",");
    const ReadRows read =
        dice.awkward(separator == "," ? TextReading::csv() : TextReading::tsv(separator)).of(table.text);
    ASSERT_EQ(read.json(), to_json(table.rows)) << "seed " << seed;
    ASSERT_TRUE(read.unparseable.empty()) << "seed " << seed;
    ASSERT_TRUE(std::ranges::equal(read.origins, table.lines, {}, &RowOrigin::line)) << "seed " << seed;
  }
}

TEST(Delimited, VectorScanAgreesWithTheStateMachineOnAnyBytes) {
  for (std::uint32_t seed = 0; seed < 2000; ++seed) {
    Dice dice(seed);
    Buffer<char> bytes(1 + dice.below(300));
    const std::size_t plainness = 1 + dice.below(30);
    for (char& byte : bytes) byte = dice.one_in(plainness) ? dice.pick({'"', '"', ',', '\n'}) : 'a';
    auto expected = static_cast<QuoteState>(dice.below(4));
    QuoteState found = expected;
    std::size_t row_end = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      expected = advance(expected, bytes[at], bytes[at] == ',' || bytes[at] == '\n');
      if (bytes[at] == '\n' && expected == QuoteState::FieldStart) row_end = at + 1;
    }
    ASSERT_EQ(last_csv_row_end({bytes.data(), bytes.size()}, ',', found), row_end) << "seed " << seed;
    ASSERT_EQ(found, expected) << "seed " << seed;
  }
}

TEST(Delimited, DamagedTextGivesTheSameWhereverBlocksEnd) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    std::string text = RandomTable(dice, ",", true).text;
    text.insert(dice.below(text.size()), 1, dice.pick({'"', ',', '\n', '\r', '\0', '\xFF'}));
    const auto outcome = [&](TextReading reading) {
      reading.threads = 1;
      std::string rows;
      const std::string error = error_message([&] { rows = reading.of(text).json(); });
      return std::pair(rows, rows.empty() && error.find("in.txt") != std::string::npos);
    };
    ASSERT_EQ(outcome(dice.awkward(TextReading::csv())), outcome(TextReading::csv())) << "seed " << seed;
  }
}

TEST(Delimited, EverydayFilesGiveTheRowsOfACleanOneAndSaySo) {
  for (const char* text :
       {"\xEF\xBB\xBFt,city\n1,Oslo\n", "Sales, 5\" disks\n\nt,city\n1,Oslo", "sep=;\nt;city\n1;\"Oslo\"\n",
        "t|city\n1|Oslo\n", "t\tcity\n1\tOslo\n", "T, City \n1,Oslo\n", "t,city\r1,Oslo\r",
        "t,city\n\n,\n  \n\"\",\"\"\n1,Oslo\n", "t,city\n1,Oslo\nt,city\n"}) {
    const ReadRows read = csv_of({"t", "city"}).of(text);
    EXPECT_EQ(read.json(), R"([{"t":"1","city":"Oslo"}])") << text;
    EXPECT_TRUE(read.unparseable.empty()) << text;
    EXPECT_FALSE(read.corrections.empty()) << text;
  }
  EXPECT_TRUE(csv_of({"t", "city"}).of("t,city\r\n1,Oslo,\r\n").corrections.empty());
}

TEST(Delimited, ASpaceAfterEachSeparatorIsDroppedUnlessTheSpecNamesIt) {
  const char* text = "t, a, b\n1, \"x, y\", 2\n3, , \"4\"\n";
  EXPECT_EQ(csv_of({"t", "a", "b"}).of(text).json(), R"([{"t":"1","a":"x, y","b":"2"},{"t":"3","b":"4"}])");
  EXPECT_EQ(csv_of({"t", "a"}).of("t, a, b\n1, x,\"y\"\n").json(), R"([{"t":"1","a":"x"}])");
  EXPECT_EQ(csv_of({"t", " a"}).of("t, a\n1, x\n").json(), R"([{"t":"1"," a":" x"}])");
}

TEST(Delimited, AValueThatSpellsTheOptionalTimeColumnIsNoHeader) {
  EXPECT_EQ(TextReading::csv().of("a,b\n1,t\n").json(), R"([{"a":"1","b":"t"}])");
}

TEST(Delimited, AmbiguousHeadersFail) {
  EXPECT_MENTIONS(csv_of({"t", "city"}).failure("t,City,CITY\n"), R"(could be the file's "City" or "CITY")");
  EXPECT_MENTIONS(csv_of({"t", "a"}).failure("t,a,a\n"), R"(two columns are called "a")");
  EXPECT_MENTIONS(csv_of({"t"}).failure("t,\"a\n1,2\n"), "never closed");
  EXPECT_MENTIONS(csv_of({"t"}).of("when,a\n1,2\n").unparseable.at(0).reason,
                  R"("t" is not among the columns "when, a")");
}

TEST(Delimited, BadRowsKeepTheirLineAndText) {
  const ReadRows read = TextReading::csv().of("t,a\n1,\"x\ny\"\n2,b,c\n3,\"d\"e\n4,\"say \"hi\" now\"\n5,\"cut");
  EXPECT_EQ(read.json(), R"([{"t":"1","a":"x\ny"},{"t":"4","a":"say \"hi\" now"}])");
  std::vector<std::string> bad;
  for (const UnparseableRow& row : read.unparseable) bad.push_back(text("{}: {}", row.origin.line, row.origin.text));
  EXPECT_EQ(join(bad, " | "), R"(4: 2,b,c | 5: 3,"d"e | 7: 5,"cut)");
}

TEST(Delimited, AStrayQuoteNeverSwallowsRows) {
  EXPECT_MENTIONS(csv_of({"t"}).failure("t,a\n1,x\n2,\"5 inch\n3,y\n"), "line 3: a quote is never closed");
  EXPECT_MENTIONS(csv_of({"t"}).failure("t,a\n1,\"5 inch\n2,y\n3,\"6 inch\n"), "line 2: a quote is not closed");
}

TEST(Delimited, OtherEncodingsFailWithTheLine) {
  EXPECT_MENTIONS(TextReading::csv().failure("t,a\n1,b\n2,Z\xFCrich\n"), "in.txt, line 3: byte 4 of the line, 0xFC");
  EXPECT_MENTIONS(TextReading::csv().failure(std::string("\xFF\xFEt\0,\0", 6)), "UTF-16");
}

TEST(Delimited, ListsAndNumbers) {
  TextReading reading = TextReading::csv();
  reading.format.list_delimiter = "||";
  reading.format.try_parse_numbers = true;
  EXPECT_EQ(reading.of("t,a\n1,2||x||\n007,1e3\n-4,\n").json(),
            R"([{"t":1,"a":[2,"x",""]},{"t":"007","a":1000.0},{"t":-4}])");
}

TEST(Delimited, LongAndWideRowsWorkUpToTheLimits) {
  TextReading reading = TextReading::csv();
  reading.limits = {.block_bytes = 1000, .max_row_bytes = 200'000};
  std::string top = "t,a\n";
  for (int row = 0; row < 100; ++row) top += "1,b\n";
  EXPECT_EQ(reading.of(top + "2," + std::string(150'000, 'x')).rows.back()["a"].as_string().size(), 150'000);
  EXPECT_MENTIONS(reading.failure(top + "2," + std::string(250'000, 'x')),
                  "line 102: the row is longer than 200000 bytes");
  EXPECT_MENTIONS(TextReading::csv().failure(top + std::string(kMaxRowFields + 9000, ',')), "more than 1000000 fields");
  EXPECT_EQ(TextReading::csv().of("t" + std::string(2000, ',') + "\n1" + std::string(2000, ',') + "z").json(),
            R"([{"t":"1","column_2001":"z"}])");
}

TEST(Delimited, ManyFilesKeepTheirOrder) {
  std::vector<TextFile> files;
  for (int file = 0; file < 300; ++file) files.push_back(text_in_memory(text("{}.csv", file), text("t\n{}\n", file)));
  TextReading reading = TextReading::csv();
  reading.threads = 4;
  const ReadRows read = reading.of(files);
  ASSERT_EQ(read.rows.size(), files.size());
  for (std::size_t row = 0; row < files.size(); ++row)
    ASSERT_EQ(read.rows[row]["t"].as_string() + ".csv", files[row].name);
}

TEST(Regex, GroupsAreColumns) {
  TextReading reading{{.kind = InputFormat::Kind::Regex, .pattern = R"((\d+)(?: (\w*))?)"}};
  const ReadRows read = reading.of("1 a\r\n2\n3 \nno\n");
  EXPECT_EQ(read.json(), R"([{"column_1":"1","column_2":"a"},{"column_1":"2"},{"column_1":"3","column_2":""}])");
  EXPECT_EQ(read.unparseable.at(0).origin.line, 4);
  reading.format.pattern = "(a)\\1";
  EXPECT_MENTIONS(reading.failure(""), "inputFormat.pattern");
}

}  // namespace
}  // namespace ovate
