#include "task/load/time_formats.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "time/calendar.h"

namespace ovate {

struct TimeFormatSurvey::Format {
  enum class Reads : std::uint8_t { Words, Numbers, Anything };

  TimeParser parser;
  Reads reads = Reads::Anything;
  /// Beyond this, the format is taken not to fit.
  Interval plausible = kEternity;
  std::size_t digits = 0;

  std::optional<Instant> parse(std::string_view value, bool is_number) const {
    if (reads != Reads::Anything && (reads == Reads::Numbers) != is_number) return std::nullopt;
    if (digits != 0 && value.size() != digits) return std::nullopt;
    const std::optional<Instant> time = parser.parse(value);
    return time && plausible.contains(*time) ? time : std::nullopt;
  }
};

namespace {

using Format = TimeFormatSurvey::Format;

/// A format is dropped once its failures outnumber its successes by this many.
constexpr std::uint64_t kPatience = 20;

constexpr Interval years(int first, int last) {
  return {days_since_epoch(first, 1, 1) * kMillisPerDay, days_since_epoch(last + 1, 1, 1) * kMillisPerDay};
}

std::vector<Format> make_usual_formats() {
  std::vector<Format> formats;
  const auto add_words = [&](const std::string& format) {
    formats.push_back({TimeParser(format), Format::Reads::Words, years(1000, 9999)});
  };
  for (const char* format :
       {"auto", "dd/MMM/yyyy:HH:mm:ss Z", "EEE, dd MMM yyyy HH:mm:ss z", "EEE, dd MMM yyyy HH:mm:ss Z",
        "EEE MMM dd HH:mm:ss Z yyyy", "EEE MMM dd HH:mm:ss z yyyy", "EEE, MMM dd, yyyy"}) {
    add_words(format);
  }
  for (const char* date : {"yyyy-MM-dd", "yyyy/MM/dd", "yyyy.MM.dd", "MM/dd/yyyy", "dd/MM/yyyy", "MM-dd-yyyy",
                           "dd-MM-yyyy", "MM.dd.yyyy", "dd.MM.yyyy", "MM/dd/yy", "dd/MM/yy", "yy/MM/dd", "MM.dd.yy",
                           "dd.MM.yy", "dd MMM yyyy", "dd-MMM-yyyy", "dd-MMM-yy", "MMM dd, yyyy", "MMM dd yyyy"}) {
    for (const char* time : {"", " HH:mm", " HH:mm:ss", " HH:mm:ss.SSSSSSSSS", " hh:mm a", " hh:mm:ss a", " HH:mm:ss Z",
                             " HH:mm:ss.SSSSSSSSS Z", " HH:mm:ss z", " HH:mm:ss ZZZ"}) {
      add_words(std::string(date) + time);
    }
  }
  for (const std::string_view format : {"yyyyMMdd", "yyyyMMddHH", "yyyyMMddHHmm", "yyyyMMddHHmmss"}) {
    formats.push_back({TimeParser(format), Format::Reads::Numbers, years(1800, 2099), format.size()});
  }
  // No number is plausible in two of these units.
  for (const char* format : {"posix", "millis", "micro", "nano"}) {
    formats.push_back({TimeParser(format), Format::Reads::Numbers, years(1974, 2099)});
  }
  return formats;
}

const std::vector<Format>& usual_formats() {
  static const std::vector<Format> formats = make_usual_formats();
  return formats;
}

bool is_number(std::string_view value) {
  const auto* other = std::ranges::find_if_not(value, is_digit);
  return other == value.end() || (*other == '.' && std::all_of(other + 1, value.end(), is_digit));
}

/// Rules out most text at once. The shortest time is 1/2/24.
bool could_be_time(std::string_view value) {
  return value.size() >= 6 && value.size() <= 64 && !(value[0] == 'T' && is_digit(value[1])) &&
         std::ranges::count_if(value, is_digit) >= 3;
}

}  // namespace

bool looks_like_time(std::string_view text) {
  return could_be_time(text) && !is_number(text) && std::ranges::any_of(usual_formats(), [&](const Format& format) {
           return format.parse(text, false).has_value();
         });
}

bool sounds_like_time(std::string_view column) {
  const std::string name = lower_ascii(column);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  const auto ends_in = [&](const char* word) { return name == word || name.ends_with(text("_{}", word)); };
  return has("time") || has("date") || has("epoch") || column.ends_with("At") ||
         std::ranges::any_of(std::array{"t", "ts", "dt", "ds", "at", "day", "created", "when"}, ends_in);
}

TimeFormatSurvey TimeFormatSurvey::of_usual_formats(bool allows_numbers) {
  TimeFormatSurvey survey;
  survey.allows_numbers_ = allows_numbers;
  survey.has_begun_ = false;
  return survey;
}

TimeFormatSurvey TimeFormatSurvey::of_format(const std::string& format) {
  TimeFormatSurvey survey;
  survey.given_ = std::make_shared<const Format>(Format{TimeParser(format)});
  survey.trials_.push_back({survey.given_.get()});
  return survey;
}

void TimeFormatSurvey::begin() {
  has_begun_ = true;
  for (const Format& format : usual_formats()) trials_.push_back({&format});
}

void TimeFormatSurvey::add(std::string_view value) {
  ++values_;
  value = trim(value);
  const bool is_numeric = is_number(value);
  const bool is_possible = given_ || ((allows_numbers_ || !is_numeric) && could_be_time(value));
  if (!has_begun_ && is_possible) begin();
  has_begun_ = has_begun_ || values_ > kPatience;
  const bool repeats = value == previous_;
  if (is_possible && !repeats) previous_ = value;
  for (Trial& trial : is_possible ? std::span(trials_) : std::span<Trial>()) {
    if (!repeats) trial.previous = trial.format->parse(value, is_numeric);
    if (!trial.previous) continue;
    ++trial.values;
    trial.span = trial.span.hull({*trial.previous, *trial.previous + 1});
    trial.checksum += std::hash<std::string_view>()({reinterpret_cast<const char*>(&*trial.previous), sizeof(Instant)});
  }
  if (values_ % kPatience == 0)
    std::erase_if(trials_, [&](const Trial& trial) { return values_ > 2 * trial.values + kPatience; });
}

void TimeFormatSurvey::merge(const TimeFormatSurvey& other) {
  values_ += other.values_;
  for (const Trial& theirs : other.trials_) {
    const auto is_same = [&](const Trial& trial) {
      return trial.format->parser.format() == theirs.format->parser.format();
    };
    auto ours = std::ranges::find_if(trials_, is_same);
    if (ours == trials_.end()) ours = trials_.insert(ours, {given_ ? given_.get() : theirs.format});
    ours->values += theirs.values;
    ours->span = ours->span.hull(theirs.span);
    ours->checksum += theirs.checksum;
  }
  std::ranges::sort(trials_, {}, &Trial::format);
}

std::vector<TimeFormatSurvey::Fit> TimeFormatSurvey::best_fits() const {
  std::uint64_t most = 0;
  for (const Trial& trial : trials_) most = std::max(most, trial.values);
  std::vector<Fit> fits;
  for (const Trial& trial : trials_) {
    if (trial.values < most || 2 * most <= values_ || std::ranges::count(fits, trial.checksum, &Fit::checksum) > 0)
      continue;
    fits.push_back({trial.format->parser, trial.values, trial.span, trial.checksum});
  }
  return fits;
}

}  // namespace ovate
