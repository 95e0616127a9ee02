#include "storage/uri.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

bool is_letter_or_digit(char c) { return static_cast<unsigned char>(c) < 128 && std::isalnum(c) != 0; }

std::string url_part(CURLU* url, CURLUPart part) {
  char* found = nullptr;
  curl_url_get(url, part, &found, CURLU_DEFAULT_PORT);
  const std::unique_ptr<char, decltype(&curl_free)> owner(found, curl_free);
  return found != nullptr ? found : "";
}

}  // namespace

Uri Uri::parse(std::string_view uri) {
  const auto scheme_size = static_cast<std::size_t>(std::ranges::find_if_not(uri, is_letter_or_digit) - uri.begin());
  const std::string scheme = lower_ascii(uri.substr(0, scheme_size));
  std::string_view rest = uri.substr(scheme_size);
  if (scheme.empty()) return {.path = std::string(uri)};
  if (rest.starts_with("://")) {
    rest.remove_prefix(3);
    const std::size_t slash = std::min(rest.find('/'), rest.size());
    return {scheme, std::string(rest.substr(0, slash)), std::string(rest.substr(slash))};
  }
  // Java writes file:/data and hdfs:/data.
  if (rest.starts_with(":/") && (scheme == "file" || scheme == "hdfs"))
    return {scheme, "", std::string(rest.substr(1))};
  return {.path = std::string(uri)};
}

Origin Origin::of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0); code != CURLUE_OK) {
    refuse("{} is not a well-formed URL: {}", quoted_excerpt(without_secrets(url)), curl_url_strerror(code));
  }
  Origin origin{url_part(parsed.get(), CURLUPART_SCHEME), lower_ascii(url_part(parsed.get(), CURLUPART_HOST))};
  if (origin.scheme != "http" && origin.scheme != "https") {
    refuse("{} is not an http or https URL", quoted_excerpt(without_secrets(url)));
  }
  origin.port = std::stoi(url_part(parsed.get(), CURLUPART_PORT));
  return origin;
}

std::string percent_encode(std::string_view text, std::string_view keep) {
  std::string encoded;
  for (const char c : text) {
    if (is_letter_or_digit(c) || c == '-' || c == '.' || c == '_' || c == '~' || keep.find(c) != std::string::npos) {
      encoded += c;
    } else {
      encoded += ovate::text("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    unsigned char byte = 0;
    if (text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

std::string without_secrets(std::string_view uri) {
  const Uri parts = Uri::parse(uri);
  if (!parts.scheme.starts_with("http") && parts.authority.find('@') == std::string::npos) return std::string(uri);
  const std::string address = parts.authority.substr(parts.authority.rfind('@') + 1) + parts.path;
  return text("{}://{}", parts.scheme, address.substr(0, address.find_first_of("?#")));
}

}  // namespace ovate
