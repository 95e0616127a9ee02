#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"
#include "task/workspace.h"

namespace ovate {

/// One thing that a command takes.
///
///     {"DATASOURCE", "", "What to export", Option::Required}
///     {"-o,--output", "FILE", "Where the rows go"}
///     {"--replace", "", "Replace the stored rows"}
struct Option {
  enum Count : std::uint8_t { Optional, Required, Repeated, OneOrMore };

  /// A name with no dash is positional. An Invocation knows an option by its last name.
  std::string names;
  /// What the help calls the value. An option with none is a flag.
  std::string value;
  std::string help;
  Count count = Optional;
  /// An environment variable that stands in for it.
  std::string variable;
};

/// What the user asked of a command.
class Invocation {
 public:
  explicit Invocation(std::map<std::string, std::vector<std::string>, std::less<>> values);

  /// Whether a flag is set, or a value given.
  bool has(std::string_view name) const;
  std::optional<std::string> string(std::string_view name) const;
  std::vector<std::string> strings(std::string_view name) const;
  /// Throws BadRequest for anything but a whole number of at least `minimum`.
  std::optional<std::int64_t> number(std::string_view name, std::int64_t minimum = 0) const;
  /// A number of bytes, such as 512M or 2GiB.
  std::optional<std::int64_t> size(std::string_view name) const;

  /// From the options that every command has.
  bool wants_json() const { return has("--json"); }
  WorkspaceOptions workspace_options() const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

struct Command {
  std::vector<Option> options;
  /// Whole command lines, for the help.
  std::vector<std::string> examples;
  /// Returns the exit status. Throwing BadRequest gives 2, and any other exception 1.
  int (*run)(const Invocation&) = nullptr;
};

Command run_command();
Command load_command();
Command export_command();
Command query_command();
Command ls_command();
Command inspect_command();
Command undo_command();
Command diff_command();
Command verify_command();
Command serve_command();

/// The whole program, but for its allocator. Returns the exit status.
int run_command_line(int argument_count, const char* const* arguments);

}  // namespace ovate
