#include "cli/command.h"

#include "base/limits.h"
#include "base/strings.h"
#include "base/whole_text.h"

namespace ovate {

Invocation::Invocation(std::map<std::string, std::vector<std::string>, std::less<>> values)
    : values_(std::move(values)) {}

bool Invocation::has(std::string_view name) const { return values_.contains(name); }

std::vector<std::string> Invocation::strings(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> Invocation::string(std::string_view name) const {
  const std::vector<std::string> given = strings(name);
  return given.empty() ? std::nullopt : std::optional(given.back());
}

std::optional<std::int64_t> Invocation::number(std::string_view name, std::int64_t minimum) const {
  const std::optional<std::string> given = string(name);
  if (!given) return std::nullopt;
  const auto number = whole_text_as<std::int64_t>(*given);
  if (!number || *number < minimum) {
    refuse("{}: expected a whole number of at least {}, found {}", name, minimum, quoted_excerpt(*given));
  }
  return number;
}

std::optional<std::int64_t> Invocation::size(std::string_view name) const {
  const std::optional<std::string> given = string(name);
  return given ? std::optional(parse_byte_size(name, *given)) : std::nullopt;
}

WorkspaceOptions Invocation::workspace_options() const {
  WorkspaceOptions options{.cluster = string("--cluster").value_or(""),
                           .broker = string("--broker").value_or(""),
                           .deep_storage = string("--deep-storage").value_or(""),
                           .wait_until_served = !has("--no-wait"),
                           .allow_newer_druid = has("--allow-newer-druid")};
  if (const auto home = string("--home")) options.home = *home;
  if (const auto threads = number("--threads", 1)) options.resources.threads = std::min(*threads, kMaxThreads);
  if (const auto memory = size("--memory")) options.resources.memory_bytes = *memory;
  if (const auto folder = string("--temp-dir")) options.resources.temp_dir = *folder;
  return options;
}

}  // namespace ovate
