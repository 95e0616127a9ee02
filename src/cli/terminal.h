#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"
#include "base/value.h"

namespace ovate {

/// A job that someone is watching. While it lives, Ctrl-C and SIGTERM cancel it, its messages go to standard error,
/// and so does a progress bar if that is a terminal. One at a time.
class TerminalJob : public Job {
 public:
  explicit TerminalJob(Resources resources);
  ~TerminalJob();

  /// Takes the progress bar away for good, so that results can be printed.
  void hide_progress();

 private:
  struct Display;
  std::unique_ptr<Display> display_;
};

/// Writes to standard output, and throws Error if it cannot.
void print(std::string_view text);
/// Writes "error: MESSAGE" to standard error.
void print_error(std::string_view message);
/// Writes indented JSON to standard output.
void print_json(const Value& json);
/// Columns padded to line up, with numbers to the right. The first row is the header.
std::string format_table(const std::vector<std::vector<std::string>>& rows);
/// The bytes of a file, or of standard input for "-". Throws BadRequest.
std::string read_argument_file(const std::string& path);

}  // namespace ovate
