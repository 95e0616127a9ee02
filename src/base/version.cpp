#include "base/version.h"

namespace ovate {

std::string_view version() { return OVATE_VERSION; }

}  // namespace ovate
