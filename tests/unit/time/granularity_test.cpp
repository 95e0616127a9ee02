#include "time/granularity.h"

#include <gtest/gtest.h>

#include <random>

#include "base/json.h"
#include "error_message.h"

namespace ovate {
namespace {

Granularity read(const Value& json) { return Granularity::from_json(JsonReader(json, "granularity")); }

TEST(Granularity, BucketsHoldTheirTimesAndLeaveNoGaps) {
  std::mt19937_64 random(1);
  // Summer time of half an hour, a skipped midnight, a midnight that came twice, and a skipped day.
  for (const char* zone : {"UTC", "-03:30", "America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo",
                           "America/Havana", "Pacific/Apia", "Asia/Singapore"}) {
    for (const char* period : {"PT15M", "PT1H", "PT6H", "P1D", "P3D", "P1W", "P2W", "P1M", "P3M", "P1Y", "P1M2D"}) {
      for (const auto origin : {std::optional<Instant>(), std::optional(parse_instant("2000-01-31T07:30Z"))}) {
        const auto granularity = Granularity::of_period(Period::parse(period), TimeZone::named(zone), origin);
        for (int i = 0; i < 20; ++i) {
          const Instant time = static_cast<Instant>(random() % 3'000'000'000'000) - 1'000'000'000'000;
          const Interval bucket = granularity.bucket(time);
          SCOPED_TRACE(to_json(granularity.to_json()) + " at " + format_instant(time));
          ASSERT_TRUE(bucket.contains(time));
          ASSERT_EQ(granularity.bucket(bucket.start), bucket);
          ASSERT_EQ(granularity.bucket(bucket.end - 1), bucket);
          ASSERT_EQ(granularity.bucket_start(bucket.end), bucket.end);
        }
      }
    }
  }
}

TEST(Granularity, LocalDaysFollowEachOtherThroughEveryChangeOfTheClocks) {
  for (const char* zone :
       {"America/Sao_Paulo", "America/Havana", "Pacific/Apia", "America/St_Johns", "Europe/Berlin"}) {
    for (const char* period : {"P1D", "PT1H"}) {
      const auto granularity = Granularity::of_period(Period::parse(period), TimeZone::named(zone));
      Interval bucket = granularity.bucket(parse_instant("2010"));
      while (bucket.end < parse_instant("2013")) {
        const Interval next = granularity.bucket(bucket.end);
        ASSERT_EQ(next.start, bucket.end) << zone << " " << format_interval(next);
        ASSERT_FALSE(next.empty()) << zone << " " << format_interval(next);
        bucket = next;
      }
    }
  }
}

TEST(Granularity, ReadsWhatItWrites) {
  for (const char* json : {R"("WEEK")", R"({"type":"all"})", R"({"type":"none"})",
                           R"({"type":"duration","duration":7200000,"origin":"1970-01-01T00:30:00.000Z"})",
                           R"({"type":"period","period":"P2D","timeZone":"Asia/Tokyo","origin":null})"}) {
    EXPECT_EQ(to_json(read(parse_json(json)).to_json()), json);
  }
  EXPECT_MENTIONS(error_message([] { read("fortnight"); }), "granularity: expected one of none, second");
  EXPECT_MENTIONS(error_message([] { read(parse_json(R"({"type":"period","period":"P0D"})")); }), "granularity.period");
  EXPECT_MENTIONS(error_message([] { read(parse_json(R"({"type":"period","period":"P1D","timeZone":"Mars"})")); }),
                  "granularity.timeZone");
}

TEST(Granularity, WidensAnIntervalToWholeBuckets) {
  const Granularity quarter = *Granularity::named("quarter");
  EXPECT_EQ(quarter.widen(parse_interval("2024-05/2024-07")), parse_interval("2024-04/2024-07"));
  EXPECT_EQ(quarter.widen(kEternity), kEternity);
}

}  // namespace
}  // namespace ovate
