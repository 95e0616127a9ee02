#include "cluster/cluster_options.h"

#include <fstream>

#include "base/error.h"
#include "storage/stores.h"

namespace ovate {
namespace {

std::string first_line(const std::string& variable, const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) refuse("{}: cannot read a password from {}", variable, path);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace

std::optional<Credentials> Credentials::from_environment(const std::string& prefix) {
  const auto variable = [&](const char* name) { return ovate::from_environment({(prefix + name).c_str()}); };
  Credentials found{variable("_USER"), variable("_PASSWORD")};
  if (const std::string path = variable("_PASSWORD_FILE"); !path.empty() && found.password.empty()) {
    found.password = first_line(prefix + "_PASSWORD_FILE", path);
  }
  if (found.user.empty() != found.password.empty()) {
    refuse("set {0}_USER together with {0}_PASSWORD or {0}_PASSWORD_FILE, or none of them", prefix);
  }
  return found.user.empty() ? std::nullopt : std::optional(found);
}

}  // namespace ovate
