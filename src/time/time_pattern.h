#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "time/time_zone.h"

namespace ovate {

/// A Joda-Time pattern, such as "dd/MMM/yyyy:HH:mm:ss Z", with English names. Thread-safe.
class TimePattern {
 public:
  /// Throws BadRequest for a letter that means nothing.
  explicit TimePattern(std::string_view pattern);

  /// Nothing unless all of the text fits. `zone` applies where the text names none.
  std::optional<Instant> parse(std::string_view text, TimeZone zone = {}) const;
  void append(std::string& out, Instant time, TimeZone zone = {}) const;
  std::string format(Instant time, TimeZone zone = {}) const;

  /// A run of one letter, or literal text, whose letter is 0.
  struct Token {
    char letter = 0;
    int count = 0;
    std::string literal;

    bool is_number() const;
  };

 private:
  std::vector<Token> tokens_;
};

}  // namespace ovate
