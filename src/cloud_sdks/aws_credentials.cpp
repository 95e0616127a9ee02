#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/identity-management/auth/STSAssumeRoleCredentialsProvider.h>
#include <aws/sts/STSClient.h>

#include "base/error.h"
#include "storage/remote/credentials.h"
#include "storage/trusted_authorities.h"

namespace ovate {
namespace {

using Provider = std::shared_ptr<Aws::Auth::AWSCredentialsProvider>;

/// The SDK is never shut down: stores may live until the process ends.
void start_sdk() {
  [[maybe_unused]] static const bool started = [] {
    Aws::InitAPI(Aws::SDKOptions());
    return true;
  }();
}

/// Profiles, single sign-on, web identities, and the roles of containers and instances. Null if there is none of them.
Provider ambient_provider() {
  static const Provider* const provider = [] {
    const auto chain = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
    return new Provider(chain->GetAWSCredentials().IsEmpty() ? nullptr : chain);
  }();
  return *provider;
}

Provider assuming_role(const Provider& base, const StoreOptions::S3& options) {
  if (!base) refuse("the role {} cannot be assumed with no credentials", options.role_arn);
  Aws::Client::ClientConfiguration configuration;
  configuration.caFile = trusted_authorities();
  if (!options.region.empty()) configuration.region = options.region;
  return std::make_shared<Aws::Auth::STSAssumeRoleCredentialsProvider>(
      options.role_arn, "ovate", options.external_id, Aws::Auth::DEFAULT_CREDS_LOAD_FREQ_SECONDS,
      std::make_shared<Aws::STS::STSClient>(base, configuration));
}

}  // namespace

std::function<AwsKeys()> aws_sdk_keys(const AwsKeys& keys, bool use_chain, const StoreOptions::S3& options) {
  start_sdk();
  Provider provider = use_chain ? ambient_provider() : nullptr;
  if (!keys.access_key.empty()) {
    provider =
        std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(keys.access_key, keys.secret_key, keys.session_token);
  }
  if (!options.role_arn.empty()) provider = assuming_role(provider, options);
  return [provider, role = options.role_arn]() -> AwsKeys {
    if (!provider) return {};
    const Aws::Auth::AWSCredentials found = provider->GetAWSCredentials();
    if (found.IsEmpty()) fail("AWS gave no credentials{}", role.empty() ? "" : " for the role " + role);
    return {found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()};
  };
}

}  // namespace ovate
