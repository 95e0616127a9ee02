#pragma once

#include <functional>

#include "cluster/druid_client.h"
#include "export/split.h"

namespace ovate {

/// Gives every row of a split that a cluster answers, once, or throws. A reply that fails is asked for again, from the
/// next server.
void read_from_cluster(const Split& split, DruidClient& druid, const Job& job, const std::function<void(Batch)>& emit);

}  // namespace ovate
