#pragma once

#include <functional>
#include <string>

#include "storage/http_client.h"

namespace ovate {

/// How to reach a store. What is left empty comes from the environment, as docs/storage.md describes. Holds secrets.
struct StoreOptions {
  /// The URL of the S3, Azure Blob, GCS or WebHDFS service.
  std::string endpoint;

  struct S3 {
    std::string access_key;
    std::string secret_key;
    std::string session_token;
    std::string region;
    std::string role_arn;
    std::string external_id;
    std::string proxy_url;
    /// With an endpoint, the bucket goes in the host's name rather than in the path.
    bool virtual_hosts = false;
  } s3;

  struct Azure {
    std::string account;
    std::string key;
    std::string sas_token;
    std::string tenant_id;
    std::string client_id;
    std::string client_secret;
  } azure;

  /// For HTTP sources. Both are sent only to the origin that a URI names, not to where it redirects.
  HttpCredentials http_credentials;
  HttpHeaders http_headers;

  /// Whether this process's own credentials may be used where none are given. Otherwise access is anonymous.
  bool use_ambient_credentials = true;
  /// Sees each URL, redirect, proxy and endpoint before it is used, but for those from the environment. May throw.
  std::function<void(const std::string& url)> check_url;
};

}  // namespace ovate
