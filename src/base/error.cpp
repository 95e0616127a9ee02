#include "base/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace ovate {

std::string message_of(const std::exception& failure) {
  return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "out of memory" : failure.what();
}

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

void fail_with_errno(std::string_view verb, std::string_view path) {
  fail("cannot {} {}: {}", verb, path, std::generic_category().message(errno));
}

void broken_invariant(const char* condition, const char* file, int line) {
  throw std::logic_error(text("a bug in ovate: {} does not hold at {}:{}", condition, file, line));
}

}  // namespace ovate
