#include "storage/trusted_authorities.h"

#include <unistd.h>

#include "storage/stores.h"

namespace ovate {

const std::string& trusted_authorities() {
  static const std::string path = []() -> std::string {
    if (std::string chosen = from_environment({"SSL_CERT_FILE"}); !chosen.empty()) return chosen;
    for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                               "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
      if (::access(bundle, R_OK) == 0) return bundle;
    }
    return {};
  }();
  return path;
}

}  // namespace ovate
