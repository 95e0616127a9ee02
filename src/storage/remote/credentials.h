#pragma once

#include <functional>
#include <string>

#include "storage/store_options.h"

/// The clouds' chains of credentials. The functions that these return are thread-safe, keep what they fetch until it is
/// about to expire, and throw Error if they cannot renew it.

namespace ovate {

/// No access key means anonymous access.
struct AwsKeys {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

std::function<AwsKeys()> aws_keys(const StoreOptions& options);

/// Gives a bearer token, or an empty string for anonymous access.
using TokenSource = std::function<std::string(const Job&)>;

/// These are loaded on demand, from cloud_sdks.
extern "C" {
/// Starts from the SDK's own chain or else from `keys`, and assumes the options' role if they name one.
std::function<AwsKeys()> aws_sdk_keys(const AwsKeys& keys, bool use_chain, const StoreOptions::S3& options);
/// Those of an app registration if the options have one, else this process's own.
TokenSource azure_tokens(const StoreOptions::Azure& options);
}

/// This process's own. Without `ask_metadata_server` they come only from a file or a variable.
TokenSource google_tokens(bool ask_metadata_server);

}  // namespace ovate
