#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/error.h"

namespace ovate {

/// The message of the Error that `work` throws.
template <class Work>
std::string error_message(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace ovate

#define EXPECT_MENTIONS(message, words) EXPECT_PRED_FORMAT2(::testing::IsSubstring, words, message)
