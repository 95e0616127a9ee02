#include <gtest/gtest.h>

#include <random>

#include "error_message.h"
#include "time/calendar.h"
#include "time/iso_time.h"
#include "time/period.h"
#include "time/time_parser.h"
#include "time/time_pattern.h"

namespace ovate {
namespace {

std::string shown(std::optional<Instant> time) { return time ? format_instant(*time) : "nothing"; }

TEST(IsoTime, PrintsAndReadsTheEndsOfTime) {
  constexpr std::string_view kText = "-146136543-09-08T08:23:32.096Z/146140482-04-24T15:36:27.903Z";
  EXPECT_EQ(format_interval(kEternity), kText);
  EXPECT_EQ(parse_interval(kText), kEternity);
  EXPECT_EQ(format_instant(parse_instant("-1-02-03")), "-0001-02-03T00:00:00.000Z");
  EXPECT_EQ(format_instant(-1), "1969-12-31T23:59:59.999Z");
}

TEST(IsoTime, ReadsWhatItPrints) {
  std::mt19937_64 random(1);
  const TimeZone zone = TimeZone::named("Europe/Amsterdam");
  for (int i = 0; i < 5000; ++i) {
    const Instant time = static_cast<Instant>(random()) >> (2 + i % 30);
    ASSERT_EQ(parse_iso(format_instant(time)), time);
    ASSERT_EQ(parse_iso(format_instant(time, zone)), time);
  }
}

TEST(IsoTime, TheQuickReaderAgreesWithTheGeneralOneOnDamagedText) {
  // A sign before the year keeps a text from the quick reader.
  for (const std::string whole :
       {"2024-02-29T23:59:59.999Z", "1900-12-31 10:20:30", "2023-02-28", "2024-03-07 10:20:30.123456+05:30"}) {
    for (std::size_t at = 1; at < whole.size(); ++at) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text = whole;
        text[at] = static_cast<char>(byte);
        ASSERT_EQ(parse_iso(text, IsoDialect::AllowSpace), parse_iso("+" + text, IsoDialect::AllowSpace)) << text;
      }
    }
  }
}

TEST(Calendar, AgreesWithTheCLibrary) {
  for (std::time_t seconds = -5'000'000'000; seconds < 5'000'000'000; seconds += 700'001) {
    std::tm fields{};
    std::array<char, 64> expected{};
    std::strftime(expected.data(), expected.size(), "%Y %m %d %H %M %S %j %u %V %G %a %B %I %p",
                  gmtime_r(&seconds, &fields));
    static const TimePattern pattern("yyyy MM dd HH mm ss DDD e ww xxxx E MMMM hh a");
    ASSERT_EQ(pattern.format(seconds * 1000), expected.data());
    ASSERT_EQ(pattern.parse(expected.data()), seconds * 1000);
  }
}

TEST(TimeParser, ReadsEachFormat) {
  const std::vector<std::array<std::string_view, 3>> cases = {
      {"auto", "\" 2024-03-07 \"", "2024-03-07T00:00:00.000Z"},
      {"auto", "2024-03-07 10:00:00 UTC", "2024-03-07T10:00:00.000Z"},
      {"auto", "2024-03-07 10:00:00 PST", "2024-03-07T18:00:00.000Z"},
      {"auto", "2024-07-07 10:00:00 Europe/Paris", "2024-07-07T08:00:00.000Z"},
      {"auto", "2024-03-07 10:00:00 IST", "nothing"},
      {"auto", "2024-03-07T10.5", "2024-03-07T10:30:00.000Z"},
      {"auto", "20240307", "nothing"},
      {"auto", "1709806830123456", "nothing"},
      {"auto", "", "nothing"},
      {"iso", "20240307", "nothing"},
      {"iso", "2021-W53", "nothing"},
      {"iso", "999999999-01-01", "nothing"},
      {"POSIX", "1709806830.25", "2024-03-07T10:20:30.250Z"},
      {"posix", "9223372036854775807", "nothing"},
      {"millis", "9223372036854775807", "nothing"},
      {"ruby", "nan", "nothing"},
      {"yyMMdd", "240307", "2024-03-07T00:00:00.000Z"},
      {"MMM d", "Feb 29", "2000-02-29T00:00:00.000Z"},
      {"xxxx-'W'ww", "2020-W53", "2020-12-28T00:00:00.000Z"},
      {"yyyy-MM-DD", "2024-03-07", "nothing"},
      {"EEE yyyy-MM-dd", "Mon 2024-03-07", "nothing"},
      {"yyyy-MM-dd HH:mm z", "2024-07-01 10:00 PDT", "2024-07-01T17:00:00.000Z"},
      {"yyyy-MM-dd HH:mm ZZZ", "2024-03-10 02:30 America/New_York", "nothing"},
  };
  for (const auto& [format, value, expected] : cases)
    EXPECT_EQ(shown(TimeParser(format).parse(value)), expected) << value;
}

TEST(TimeParser, NamesTheFormatsThatFit) {
  const TimeParser parser;
  EXPECT_MENTIONS(parser.explain_failure("1709806830"), "posix");
  EXPECT_MENTIONS(parser.explain_failure("20240307"), "yyyyMMdd");
  EXPECT_MENTIONS(parser.explain_failure("1709806830123456789"), "nano");
  EXPECT_MENTIONS(parser.explain_failure("2024-03-07 10:00:00 CST"), "2024-03-07T16:00:00.000Z");
  EXPECT_MENTIONS(parser.explain_failure("03/07/2024"), "MM/dd/yyyy");
  EXPECT_MENTIONS(parser.explain_failure("03/07/2024"), "dd/MM/yyyy");
  EXPECT_MENTIONS(error_message([] { TimeParser("yyyy-MM-ddTHH"); }), "the letter T");
}

TEST(TimeParser, SaysWhenItDiffersFromDruid) {
  const TimeParser parser;
  ASSERT_TRUE(parser.parse("2024-03-07 10:00:00 UTC"));
  EXPECT_TRUE(parser.corrections().empty());
  ASSERT_TRUE(parser.parse("2024-03-07 10:00:00 PST"));
  EXPECT_EQ(parser.corrections().size(), 1);
}

TEST(Period, ReadsAndPrints) {
  for (const char* text : {"P1Y2M3W4DT5H6M7.008S", "PT0S", "P-1D", "PT-0.500S", "PT90M"}) {
    EXPECT_EQ(Period::parse(text).to_string(), text);
  }
  for (const char* text : {"", "P", "PT", "1D", "P1H", "P1D1M", "PT1.5H", "P9999999999D"}) {
    EXPECT_FALSE(Period::try_parse(text)) << text;
  }
}

TEST(Period, FollowsTheCalendar) {
  EXPECT_EQ(format_interval(parse_interval("2024-01-31/P1M")), "2024-01-31T00:00:00.000Z/2024-02-29T00:00:00.000Z");
  EXPECT_EQ(parse_interval("P1D/2024-01-02"), parse_interval("2024-01-01/2024-01-02"));
  const Instant noon = parse_instant("2024-03-09T17Z");
  EXPECT_EQ(Period::parse("P1D").add_to(noon, 1, TimeZone::named("America/New_York")), noon + 23 * kMillisPerHour);
  EXPECT_MENTIONS(error_message([] { Period::parse("P2000000000Y").add_to(0); }), "out of range");
  EXPECT_MENTIONS(error_message([] { parse_interval("2025/2024"); }), "ends before");
}

TEST(Interval, CondensesThoseThatTouch) {
  EXPECT_EQ(condense({{5, 7}, {1, 3}, {9, 9}, {3, 4}, {5, 6}}), (std::vector<Interval>{{1, 4}, {5, 7}}));
}

}  // namespace
}  // namespace ovate
