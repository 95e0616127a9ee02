#include <algorithm>
#include <array>

#include "base/strings.h"
#include "spec/task_spec.h"

namespace ovate {

namespace {

constexpr std::string_view kMask = "<hidden>";

bool names_a_secret(std::string_view key) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"password", "passwd", "secret", "token", "credential", "authorization", "headers", "accesskey", "accountkey",
       "privatekey", "apikey", "encryptionkey", "externalid", "connectionstring", "azuresas", "javaopts"});
  std::string letters = lower_ascii(key);
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return letters == "key" ||
         std::ranges::any_of(kWords, [&](std::string_view word) { return letters.find(word) != std::string::npos; });
}

std::string masked_uris(std::string_view rest) {
  std::string out;
  for (std::size_t scheme_end = 0; (scheme_end = rest.find("://")) != std::string_view::npos;) {
    const std::string scheme = lower_ascii(rest.substr(0, scheme_end));
    out += rest.substr(0, scheme_end + 3);
    rest.remove_prefix(scheme_end + 3);
    // An S3 secret may hold slashes.
    const std::string_view authority = rest.substr(0, rest.find('/'));
    const bool is_s3_key = scheme.find("s3") != std::string::npos && authority.find(':') != std::string_view::npos;
    if (const std::size_t at = is_s3_key ? rest.find('@') : authority.rfind('@'); at != std::string_view::npos) {
      out += kMask;
      rest.remove_prefix(at);
    }
    const bool has_queries = scheme.find("http") != std::string::npos || scheme.find("jdbc") != std::string::npos ||
                             scheme.find("azure") != std::string::npos || scheme.find("webhdfs") != std::string::npos;
    if (const std::size_t query = has_queries ? rest.find_first_of("?;") : std::string_view::npos;
        query != std::string_view::npos) {
      return out.append(rest.substr(0, query + 1)).append(kMask);
    }
  }
  return out.append(rest);
}

}  // namespace

Value without_secrets(const Value& document) {
  if (document.is_string()) return masked_uris(document.as_string());
  if (document.is_array()) {
    Value::Array items;
    for (const Value& item : document.as_array()) items.push_back(without_secrets(item));
    return items;
  }
  if (!document.is_object()) return document;
  const bool is_inline_source = document["type"] == Value("inline");
  Value::Object members;
  for (const auto& [key, member] : document.as_object()) {
    if (names_a_secret(key) && !member.is_null()) {
      members.emplace_back(key, kMask);
    } else {
      members.emplace_back(key, is_inline_source && key == "data" ? member : without_secrets(member));
    }
  }
  return members;
}

}  // namespace ovate
