#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "time/interval.h"

namespace ovate {

/// Reads times in a timestampSpec's format: iso, auto, millis, posix, micro, nano, ruby or a Joda pattern.
/// Cheap to copy, and thread-safe.
class TimeParser {
 public:
  /// Throws BadRequest for a pattern that cannot be read.
  explicit TimeParser(std::string_view format = "auto");

  const std::string& format() const;
  /// Each gives nothing for a value that does not fit the format.
  std::optional<Instant> parse(std::string_view text) const;
  std::optional<Instant> parse(std::int64_t number) const;
  std::optional<Instant> parse(double number) const;
  /// Why a value, given as text, did not fit. Completes "the value ...", and names a format that fits if one does.
  std::string explain_failure(std::string_view text) const;
  /// Where this parser and its copies have so far answered differently from Druid, for Job::note_correction.
  std::vector<std::string> corrections() const;

 private:
  struct Rule;
  std::shared_ptr<const Rule> rule_;
};

}  // namespace ovate
