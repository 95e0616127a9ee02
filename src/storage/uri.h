#pragma once

#include <string>
#include <string_view>

namespace ovate {

/// SCHEME://AUTHORITY/PATH, cut up with no decoding. A plain path has only `path`.
struct Uri {
  /// In lower case.
  std::string scheme;
  /// The bucket, container or host.
  std::string authority;
  /// With its leading slash, and any query.
  std::string path;

  static Uri parse(std::string_view uri);

  bool is_local() const { return scheme.empty() || scheme == "file"; }
  /// The path without its leading slash.
  std::string key() const { return path.starts_with('/') ? path.substr(1) : path; }
};

/// Where an HTTP URL leads, as the HTTP client reads it.
struct Origin {
  std::string scheme;
  /// In lower case; an IPv6 address has its brackets.
  std::string host;
  int port = 0;

  /// Throws BadRequest unless it is a well-formed http or https URL.
  static Origin of(const std::string& url);

  bool operator==(const Origin&) const = default;
};

/// Escapes all but letters, digits, "-._~" and the characters of `keep`.
std::string percent_encode(std::string_view text, std::string_view keep = "");
std::string percent_decode(std::string_view text);
/// For messages: an HTTP URL without its user, password and query, which may all be secret. Others stay as they are.
std::string without_secrets(std::string_view uri);

}  // namespace ovate
