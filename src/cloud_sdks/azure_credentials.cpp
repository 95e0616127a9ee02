#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>

#include "storage/remote/credentials.h"
#include "storage/trusted_authorities.h"

namespace ovate {

TokenSource azure_tokens(const StoreOptions::Azure& options) {
  namespace Credentials = Azure::Core::Credentials;
  Azure::Core::Http::CurlTransportOptions transport;
  transport.CAInfo = trusted_authorities();
  Credentials::TokenCredentialOptions settings;
  settings.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(transport);

  std::shared_ptr<Credentials::TokenCredential> credential;
  if (options.client_id.empty()) {
    credential = std::make_shared<Azure::Identity::DefaultAzureCredential>(settings);
  } else {
    credential = std::make_shared<Azure::Identity::ClientSecretCredential>(options.tenant_id, options.client_id,
                                                                           options.client_secret, settings);
  }
  return [credential](const Job& /*job*/) {
    Credentials::TokenRequestContext request;
    request.Scopes = {"https://storage.azure.com/.default"};
    try {
      return credential->GetToken(request, Azure::Core::Context()).Token;
    } catch (const Credentials::AuthenticationException& error) {
      fail("Azure gave no credentials; set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or sign in: {}", error.what());
    }
  };
}

}  // namespace ovate
