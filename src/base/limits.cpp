#include "base/limits.h"

#include <charconv>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {

std::int64_t parse_byte_size(std::string_view option, std::string_view given) {
  double bytes = 0;
  const auto [end, error] = std::from_chars(given.begin(), given.end(), bytes);
  const std::string unit = lower_ascii(trim({end, given.end()}));
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool fits = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (fits && error == std::errc() && bytes >= 1 && bytes < 0x1p60) return static_cast<std::int64_t>(bytes);
    bytes *= 1024;
  }
  refuse("{}: expected a size such as 512M or 2G, found {}", option, quoted_excerpt(given));
}

}  // namespace ovate
