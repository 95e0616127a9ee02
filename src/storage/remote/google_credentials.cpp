#include <openssl/evp.h>
#include <openssl/pem.h>

#include <algorithm>
#include <ctime>
#include <mutex>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/strings.h"
#include "storage/remote/credentials.h"
#include "storage/stores.h"

// Google's Application Default Credentials: a service account's key, a user's refresh token, or the metadata server.

namespace ovate {
namespace {

constexpr std::string_view kTokenUrl = "https://oauth2.googleapis.com/token";
constexpr std::string_view kScope = "https://www.googleapis.com/auth/devstorage.read_write";
constexpr std::time_t kAssertionSeconds = 3600;
constexpr std::time_t kRenewalMarginSeconds = 180;

std::string rs256_signature(const std::string& pem_key, const std::string& message) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new_mem_buf(pem_key.c_str(), -1), BIO_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(key ? EVP_PKEY_get_size(key.get()) : 0, '\0');
  std::size_t size = signature.size();
  if (!key || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(message.data()), message.size()) != 1) {
    fail("the private_key of the Google service account cannot sign");
  }
  return signature.substr(0, size);
}

/// The form that is exchanged for a token.
std::string grant(const JsonReader& file) {
  const std::string type = file["type"].as_string();
  if (type == "authorized_user") {
    return text("grant_type=refresh_token&client_id={}&client_secret={}&refresh_token={}",
                percent_encode(file["client_id"].as_string()), percent_encode(file["client_secret"].as_string()),
                percent_encode(file["refresh_token"].as_string()));
  }
  if (type != "service_account") {
    fail("Google credentials of the type {} are not supported: put a token in GOOGLE_OAUTH_ACCESS_TOKEN",
         quoted_excerpt(type));
  }
  const std::time_t now = std::time(nullptr);
  const Value claims = Value::object({{"iss", file["client_email"].as_string()},
                                      {"scope", kScope},
                                      {"aud", file["token_uri"].string_or(kTokenUrl)},
                                      {"iat", now},
                                      {"exp", now + kAssertionSeconds}});
  const std::string message =
      encode_base64_url(R"({"alg":"RS256","typ":"JWT"})") + '.' + encode_base64_url(to_json(claims));
  return text("grant_type={}&assertion={}.{}", percent_encode("urn:ietf:params:oauth:grant-type:jwt-bearer"), message,
              encode_base64_url(rs256_signature(file["private_key"].as_string(), message)));
}

/// Null if there is none.
Value credentials_file(const Job& job) {
  std::string path = from_environment({"GOOGLE_APPLICATION_CREDENTIALS"});
  if (path.empty()) {
    path = from_environment({"HOME"}) + "/.config/gcloud/application_default_credentials.json";
    if (!local_file_system()->find(path, job)) return {};
  }
  const Buffer<char> json = local_file_system()->open(path, job)->read_all();
  try {
    return parse_json({json.data(), json.size()});
  } catch (const BadRequest&) {
    fail("the Google credentials in {} are not JSON", path);
  }
}

class GoogleTokens {
 public:
  explicit GoogleTokens(bool ask_metadata_server) : ask_metadata_server_(ask_metadata_server) {}

  std::string get(const Job& job) {
    if (std::string given = from_environment({"GOOGLE_OAUTH_ACCESS_TOKEN"}); !given.empty()) return given;
    const std::scoped_lock lock(mutex_);
    if (std::time(nullptr) < renewal_) return token_;
    const std::optional<HttpResponse> reply = request_token(job);
    if (!reply) {
      renewal_ = std::numeric_limits<std::time_t>::max();
      return token_;
    }
    if (!reply->ok()) {
      const std::string message = text("Google's token service answered {}", reply->status);
      if (is_transient_status(reply->status)) throw TransientError(message);
      fail("{}: check GOOGLE_APPLICATION_CREDENTIALS", message);
    }
    const Value json = parse_json(reply->body);
    token_ = JsonReader(json)["access_token"].as_string();
    renewal_ = std::time(nullptr) + JsonReader(json)["expires_in"].long_or(0) - kRenewalMarginSeconds;
    return token_;
  }

 private:
  /// Nothing if this process has no credentials.
  std::optional<HttpResponse> request_token(const Job& job) const {
    if (const Value json = credentials_file(job); !json.is_null()) {
      const JsonReader file(json, "the Google credentials");
      const std::string form = grant(file);
      return client_.send({.method = "POST",
                           .url = file["token_uri"].string_or(kTokenUrl),
                           .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                           .body = form},
                          job);
    }
    if (!ask_metadata_server_) return std::nullopt;
    const std::string host = from_environment({"GCE_METADATA_HOST"});
    try {
      return client_.send({.url = text("http://{}/computeMetadata/v1/instance/service-accounts/default/token",
                                       host.empty() ? "metadata.google.internal" : host),
                           .headers = {{"Metadata-Flavor", "Google"}},
                           .proxy_url = "",
                           .connect_timeout_seconds = 2},
                          job);
    } catch (const HttpTransportError& error) {
      if (error.may_have_arrived || !token_.empty()) throw;
      return std::nullopt;
    }
  }

  bool ask_metadata_server_;
  HttpClient client_;
  std::mutex mutex_;
  std::string token_;
  std::time_t renewal_ = 0;
};

}  // namespace

TokenSource google_tokens(bool ask_metadata_server) {
  return [tokens = std::make_shared<GoogleTokens>(ask_metadata_server)](const Job& job) { return tokens->get(job); };
}

}  // namespace ovate
