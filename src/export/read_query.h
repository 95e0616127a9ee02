#pragma once

#include "export/read_plan.h"

namespace ovate {

/// The one native query that gives a request's rows. Throws BadRequest.
Value query_of(const ReadRequest& request);

/// The query over nothing but one piece.
Value pinned_to(Value query, const SplitPiece& piece);

}  // namespace ovate
