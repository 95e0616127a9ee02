#pragma once

#include <fmt/base.h>

#include <stdexcept>
#include <string>

namespace ovate {

/// Ends a job. The message is for the user: it names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call, spec or query itself is wrong, so trying again cannot help. Exit status 2, HTTP 400.
class BadRequest : public Error {
 public:
  using Error::Error;
};

/// The job was asked to stop.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// What to tell the user of any failure.
std::string message_of(const std::exception& failure);

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format without its heavy header.
template <class... Arguments>
std::string text(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_arguments(pattern.str, fmt::make_format_args(arguments...));
}

/// Throws an Error.
template <class... Arguments>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw Error(format_arguments(pattern.str, fmt::make_format_args(arguments...)));
}

/// Throws a BadRequest.
template <class... Arguments>
[[noreturn, gnu::cold]] void refuse(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw BadRequest(format_arguments(pattern.str, fmt::make_format_args(arguments...)));
}

/// Throws an Error such as "cannot write /data/x: No space left on device", from errno.
[[noreturn]] void fail_with_errno(std::string_view verb, std::string_view path);

[[noreturn]] void broken_invariant(const char* condition, const char* file, int line);

}  // namespace ovate

/// For invariants that no input should be able to break. Stays on in release builds.
#define OVATE_CHECK(condition) ((condition) ? void() : ::ovate::broken_invariant(#condition, __FILE_NAME__, __LINE__))
