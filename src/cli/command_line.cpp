// Finds the command that the user named, reads its options, and turns its end into an exit status.

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>

#include "base/strings.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace ovate {
namespace {

struct Listing {
  std::string_view name;
  const char* summary;
  Command (*declare)();
};

constexpr std::array kCommands = std::to_array<Listing>({
    {"run", "Run Druid task specs: index, index_parallel, index_hadoop, compact or kill", run_command},
    {"load", "Load files with no spec", load_command},
    {"export", "Write rows out as Parquet, Arrow, CSV or JSON lines", export_command},
    {"query", "Run a native query and print Druid's answer", query_command},
    {"ls", "List the datasources, the segments of one, or the tasks", ls_command},
    {"inspect", "Show a segment's columns, encodings and sizes", inspect_command},
    {"undo", "Bring back what a task replaced, and withdraw what it added", undo_command},
    {"diff", "Compare two datasources, chunk by chunk", diff_command},
    {"verify", "Check the stored files against their checksums", verify_command},
    {"serve", "Serve Druid's HTTP API and a web console", serve_command},
});

std::vector<Option> common_options() {
  const auto option = [](const char* name, const char* value, const char* help, const char* variable) {
    return Option{name, value, help, Option::Optional, variable};
  };
  return {
      option("--home", "DIR", "The catalog and local deep storage [./ovate-data]", "OVATE_HOME"),
      option("--cluster", "URL", "Use this Druid's Router or Overlord in place of the home's catalog", "OVATE_CLUSTER"),
      option("--broker", "URL", "The cluster's Broker, if it is elsewhere", "OVATE_BROKER"),
      option("--deep-storage", "URI", "Where segments go: a folder, s3://, gs:// or azure://", "OVATE_DEEP_STORAGE"),
      option("--no-wait", "", "Do not wait until the cluster serves new rows", "OVATE_NO_WAIT"),
      option("--allow-newer-druid", "", "Publish to a Druid newer than those checked", "OVATE_ALLOW_NEWER_DRUID"),
      option("--threads", "N", "How many threads work [all cores]", "OVATE_THREADS"),
      option("--memory", "SIZE", "The memory budget, such as 2G [half of what is allowed]", "OVATE_MEMORY"),
      option("--temp-dir", "DIR", "Where spills and downloads go [$TMPDIR or /tmp]", "OVATE_TEMP_DIR"),
      option("--json", "", "Print the result as JSON", "OVATE_JSON"),
  };
}

bool is_flag(const Option& option) { return option.names.starts_with('-') && option.value.empty(); }

CLI::Option* declare(CLI::App& app, const Option& option) {
  CLI::Option* declared = is_flag(option)
                              ? app.add_flag(option.names, option.help)->take_last()
                              : app.add_option(option.names, CLI::callback_t(), option.help)->type_name(option.value);
  if (option.count == Option::Repeated || option.count == Option::OneOrMore) {
    declared->take_all();
    if (declared->get_positional()) declared->expected(-1)->allow_extra_args();
  }
  declared->required(option.count == Option::Required || option.count == Option::OneOrMore);
  if (!option.variable.empty()) declared->envname(option.variable);
  return declared;
}

int run(const Listing& listing, int argument_count, const char* const* arguments) {
  Command command = listing.declare();
  CLI::App app(listing.summary, text("ovate {}", listing.name));
  app.get_formatter()->column_width(34);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer("EXAMPLES:\n  " + join(command.examples, "\n  "));
  std::vector<std::pair<Option, CLI::Option*>> options;
  for (const Option& option : command.options) options.emplace_back(option, declare(app, option));
  for (const Option& option : common_options())
    options.emplace_back(option, declare(app, option)->group("COMMON OPTIONS"));

  std::map<std::string, std::vector<std::string>, std::less<>> values;
  try {
    app.parse(argument_count, arguments);
    for (const auto& [option, declared] : options) {
      if (declared->empty() || (is_flag(option) && !declared->as<bool>())) continue;
      values[option.names.substr(option.names.rfind(',') + 1)] = declared->results();
    }
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    refuse("{}. See `ovate {} --help`", error.what(), listing.name);
  }
  return command.run(Invocation(std::move(values)));
}

std::string overview() {
  std::string help = "ovate: the fast way in and out of Apache Druid\n\nUsage: ovate COMMAND [OPTIONS]\n\n";
  for (const Listing& listing : kCommands) help += text("  {:9}{}\n", listing.name, listing.summary);
  return help + "\n`ovate COMMAND --help` shows a command's options and examples.\n";
}

int dispatch(int argument_count, const char* const* arguments) {
  const std::string_view name = argument_count > 1 ? arguments[1] : "";
  if (const auto* listing = std::ranges::find(kCommands, name, &Listing::name); listing != kCommands.end()) {
    return run(*listing, argument_count - 1, arguments + 1);
  }
  if (name == "--version") {
    print(text("ovate {}\n", version()));
  } else if (name == "--help" || name == "-h" || name == "help") {
    print(overview());
  } else {
    refuse("{}\n\n{}", name.empty() ? "name a command" : quoted_excerpt(name) + " is not a command", trim(overview()));
  }
  return 0;
}

}  // namespace

int run_command_line(int argument_count, const char* const* arguments) {
  // A limit on the size of files should give an error, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch(argument_count, arguments);
  } catch (const BadRequest& error) {
    print_error(error.what());
    return 2;
  } catch (const std::exception& error) {
    print_error(message_of(error));
    return 1;
  }
}

}  // namespace ovate
