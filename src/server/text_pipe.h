#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace ovate {

/// Runs a writer on a thread of its own, so that its text can be pulled: a reply's status waits for the first piece,
/// and the next piece is made while the last one is sent. The writer waits once a few megabytes are unread.
class TextPipe {
 public:
  /// Throws Cancelled once the pipe is being destroyed.
  using Sink = std::function<void(std::string_view)>;

  explicit TextPipe(std::function<void(const Sink&)> write);
  /// Waits for the writer to end.
  ~TextPipe();

  /// Whether `next` would return at once, after waiting up to this long for that.
  bool wait(double seconds);
  /// All that is unread, or nothing at the end. Rethrows what the writer threw.
  std::optional<std::string> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
