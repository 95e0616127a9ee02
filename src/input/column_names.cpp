#include "input/column_names.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {

std::string loosely(std::string_view name) { return lower_ascii(trim(name)); }

void respell(std::vector<std::string>& names, const FieldSelection& fields, std::string_view place, Job& job) {
  const std::unordered_set<std::string> exact(names.begin(), names.end());
  if (std::ranges::all_of(fields.named, [&](const std::string& name) { return exact.contains(name); })) return;
  const std::unordered_set<std::string_view> named(fields.named.begin(), fields.named.end());
  std::unordered_map<std::string, std::vector<std::size_t>> unclaimed;
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (!named.contains(names[position])) unclaimed[loosely(names[position])].push_back(position);
  }
  for (const std::string& wanted : fields.named) {
    const auto match = exact.contains(wanted) ? unclaimed.end() : unclaimed.find(loosely(wanted));
    if (match == unclaimed.end()) continue;
    std::string& name = names[match->second[0]];
    if (match->second.size() > 1) {
      fail("{}the column {} could be the file's {} or {}", place, quoted_excerpt(wanted), quoted_excerpt(name),
           quoted_excerpt(names[match->second[1]]));
    }
    job.note_correction(text("read the file's {} as the column {}", quoted_excerpt(name), quoted_excerpt(wanted)));
    name = wanted;
    unclaimed.erase(match);
  }
}

}  // namespace ovate
