#pragma once

#include <string>

namespace ovate {

/// The PEM file of certificate authorities: $SSL_CERT_FILE, else the distribution's, else an empty string. libcurl's
/// own default is a path on the machine that built it.
const std::string& trusted_authorities();

}  // namespace ovate
