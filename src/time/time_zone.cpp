#include "time/time_zone.h"

#include <array>
#include <chrono>
#include <map>
#include <mutex>

#include "base/error.h"
#include "time/time_text.h"

namespace ovate {

namespace {

constexpr Instant start_of_year(int year) { return days_since_epoch(year, 1, 1) * kMillisPerDay; }
constexpr Instant kTableStart = start_of_year(1800);
constexpr Instant kTableEnd = start_of_year(2100);
/// The calendar, weekdays included, repeats after 400 years.
constexpr std::int64_t kCalendarCycle = 146'097 * kMillisPerDay;

/// Those of Java's three-letter names that the IANA database lacks.
constexpr auto kJavaNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ACT", "Australia/Darwin"},    {"AET", "Australia/Sydney"},     {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},        {"AST", "America/Anchorage"},    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},          {"CAT", "Africa/Harare"},        {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},     {"CTT", "Asia/Shanghai"},        {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},        {"IET", "America/Indianapolis"}, {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},          {"MIT", "Pacific/Apia"},         {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},    {"PLT", "Asia/Karachi"},         {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"}, {"PST", "America/Los_Angeles"},  {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
});

const std::chrono::time_zone* locate(std::string_view id) {
  const auto& database = std::chrono::get_tzdb();
  const auto link = std::ranges::lower_bound(database.links, id, {}, &std::chrono::time_zone_link::name);
  if (link != database.links.end() && link->name() == id) return database.locate_zone(id);
  const auto zone = std::ranges::lower_bound(database.zones, id, {}, &std::chrono::time_zone::name);
  return zone != database.zones.end() && zone->name() == id ? &*zone : nullptr;
}

}  // namespace

/// The library takes a lock and walks its rules for each question, so the usual years are kept in a table.
struct TimeZone::Region {
  Region(std::string_view id, const std::chrono::time_zone& zone) : id(id), zone(&zone) {
    for (Instant time = kTableStart; time < kTableEnd;) {
      const std::chrono::sys_info info = info_at(time);
      starts.push_back(time);
      offsets.push_back(static_cast<std::int32_t>(info.offset.count() * kMillisPerSecond));
      time = std::max(time + kMillisPerSecond, info.end.time_since_epoch().count() * kMillisPerSecond);
    }
  }

  std::chrono::sys_info info_at(Instant time) const {
    if (time >= kTableEnd) time = kTableEnd + (time - kTableEnd) % kCalendarCycle;
    const std::chrono::seconds seconds(floor_div(std::max(time, kTableStart), kMillisPerSecond));
    return zone->get_info(std::chrono::sys_seconds(seconds));
  }

  std::string id;
  const std::chrono::time_zone* zone;
  std::vector<Instant> starts;
  std::vector<std::int32_t> offsets;
};

std::optional<TimeZone> TimeZone::find(std::string_view id) {
  if (id == "UTC") return TimeZone();
  if (id.starts_with("GMT+") || id.starts_with("GMT-")) id.remove_prefix(3);
  if (id.starts_with('+') || id.starts_with('-')) {
    TimeScanner scanner(id);
    const auto offset = scanner.offset();
    return offset && scanner.at_end() ? std::optional(fixed(static_cast<std::int32_t>(*offset))) : std::nullopt;
  }
  for (const auto& [name, region] : kJavaNames) {
    if (id == name) id = region;
  }
  static std::mutex mutex;
  static std::map<std::string, Region, std::less<>> regions;
  const std::scoped_lock lock(mutex);
  auto region = regions.find(id);
  if (region == regions.end()) {
    const std::chrono::time_zone* located = locate(id);
    if (located == nullptr) return std::nullopt;
    region = regions.try_emplace(std::string(id), id, *located).first;
  }
  TimeZone zone;
  zone.region_ = &region->second;
  return zone;
}

TimeZone TimeZone::named(std::string_view id) {
  if (const auto zone = find(id)) return *zone;
  refuse("{} is not a time zone, such as UTC, +05:30 or America/New_York", quoted_excerpt(id));
}

TimeZone TimeZone::fixed(std::int32_t offset_millis) {
  TimeZone zone;
  zone.fixed_offset_ = offset_millis;
  return zone;
}

std::string TimeZone::id() const {
  if (!is_fixed()) return region_->id;
  if (fixed_offset_ == 0) return "UTC";
  std::string offset;
  append_offset(offset, fixed_offset_, ":");
  return offset;
}

std::string TimeZone::abbreviation(Instant time) const { return is_fixed() ? id() : region_->info_at(time).abbrev; }

std::int64_t TimeZone::region_offset_at(Instant time) const {
  if (time < kTableStart) return region_->offsets.front();
  if (time >= kTableEnd) return region_->info_at(time).offset.count() * kMillisPerSecond;
  const auto next = std::ranges::upper_bound(region_->starts, time);
  return region_->offsets[static_cast<std::size_t>(next - region_->starts.begin()) - 1];
}

std::optional<Instant> TimeZone::from_existing_local(std::int64_t local) const {
  if (is_fixed()) return local - fixed_offset_;
  // No offset reaches a day, so these are the offsets on both sides of any change near the time.
  for (const std::int64_t side : {-kMillisPerDay, kMillisPerDay}) {
    const std::int64_t offset = offset_at(local + side);
    if (offset_at(local - offset) == offset) return local - offset;
  }
  return std::nullopt;
}

Instant TimeZone::from_local(std::int64_t local) const {
  if (const auto time = from_existing_local(local)) return *time;
  return local - offset_at(local - kMillisPerDay);
}

}  // namespace ovate
