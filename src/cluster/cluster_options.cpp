#include "cluster/cluster_options.h"

#include <cstdlib>
#include <fstream>

#include "base/error.h"

namespace ovate {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::string first_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) refuse("OVATE_PASSWORD_FILE: cannot read a password from {}", path);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace

std::optional<Credentials> Credentials::from_environment() {
  const auto user = variable("OVATE_USER");
  auto password = variable("OVATE_PASSWORD");
  if (const auto path = variable("OVATE_PASSWORD_FILE"); path && !password) password = first_line(*path);
  if (user.has_value() != password.has_value()) {
    refuse("set OVATE_USER together with OVATE_PASSWORD or OVATE_PASSWORD_FILE, or none of them");
  }
  if (!user || !password) return std::nullopt;
  return Credentials{*user, *password};
}

}  // namespace ovate
