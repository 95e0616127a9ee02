#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "time/time_parser.h"

namespace ovate {

/// Whether any of the usual formats for times that are not plain numbers fits.
bool looks_like_time(std::string_view text);

/// Whether a column of numbers with this name is likely to hold times.
bool sounds_like_time(std::string_view column);

/// Finds which formats fit the values of a column, by trying all and dropping those that mostly fail.
class TimeFormatSurvey {
 public:
  struct Fit {
    TimeParser parser;
    /// How many values it reads, and from when to when.
    std::uint64_t values = 0;
    Interval span{kMaxInstant, kMinInstant};
    /// Tells whether two formats read the values alike.
    std::uint64_t checksum = 0;
  };

  /// Tries no format.
  TimeFormatSurvey() = default;
  /// Tries the usual formats, and with `allows_numbers` also those such as posix.
  static TimeFormatSurvey of_usual_formats(bool allows_numbers);
  static TimeFormatSurvey of_format(const std::string& format);

  bool is_hopeless() const { return has_begun_ && trials_.empty(); }
  void add(std::string_view value);
  void merge(const TimeFormatSurvey& other);

  /// Those that read the most values, and more than half. Any two read them differently.
  std::vector<Fit> best_fits() const;

  struct Format;

 private:
  struct Trial {
    const Format* format = nullptr;
    std::uint64_t values = 0;
    Interval span{kMaxInstant, kMinInstant};
    std::uint64_t checksum = 0;
    /// What it made of `previous_`.
    std::optional<Instant> previous;
  };

  void begin();

  std::shared_ptr<const Format> given_;
  bool allows_numbers_ = false;
  /// The trials are set up only when a value comes that could be a time.
  bool has_begun_ = true;
  std::vector<Trial> trials_;
  std::uint64_t values_ = 0;
  std::string previous_;
};

}  // namespace ovate
