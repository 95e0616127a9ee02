#include "server/log.h"

#include <cstdio>

#include "base/json.h"
#include "time/interval.h"

namespace ovate {

void log_event(std::string_view level, std::string_view message, const Value& fields) {
  Value event = Value::object({{"time", format_instant(now())}, {"level", level}, {"message", message}});
  for (const auto& [name, value] : fields.as_object()) event.set(name, value);
  std::fputs((to_json(event) + "\n").c_str(), stderr);
}

}  // namespace ovate
