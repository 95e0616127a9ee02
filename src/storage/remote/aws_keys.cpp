#include "base/on_demand.h"
#include "storage/remote/credentials.h"
#include "storage/stores.h"

namespace ovate {

std::function<AwsKeys()> aws_keys(const StoreOptions& options) {
  AwsKeys keys{options.s3.access_key, options.s3.secret_key, options.s3.session_token};
  if (keys.access_key.empty() && options.use_ambient_credentials) {
    keys = {from_environment({"AWS_ACCESS_KEY_ID"}), from_environment({"AWS_SECRET_ACCESS_KEY"}),
            from_environment({"AWS_SESSION_TOKEN"})};
  }
  const bool needs_chain = keys.access_key.empty() && options.use_ambient_credentials;
  if (!needs_chain && options.s3.role_arn.empty()) return [keys] { return keys; };
  return OVATE_ON_DEMAND(cloud_sdks, aws_sdk_keys)(keys, needs_chain, options.s3);
}

}  // namespace ovate
