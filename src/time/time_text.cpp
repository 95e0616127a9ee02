#include "time/time_text.h"

#include <array>
#include <charconv>
#include <cstdlib>

namespace ovate {

void append_padded(std::string& out, std::int64_t number, int digits) {
  std::array<char, 20> buffer{};
  char* end = std::to_chars(buffer.begin(), buffer.end(), std::abs(number)).ptr;
  if (number < 0) out += '-';
  for (auto length = end - buffer.begin(); length < digits; ++length) out += '0';
  out.append(buffer.begin(), end);
}

void append_offset(std::string& out, std::int64_t millis, std::string_view separator) {
  const std::int64_t seconds = std::abs(millis) / kMillisPerSecond;
  out += millis < 0 ? '-' : '+';
  append_padded(out, seconds / 3600, 2);
  out += separator;
  append_padded(out, seconds / 60 % 60, 2);
  if (seconds % 60 == 0) return;
  out += separator;
  append_padded(out, seconds % 60, 2);
}

}  // namespace ovate
