#pragma once

/// Arrow and the clouds' SDKs take 35 ms to load, several times as long as the rest of the program. The code that
/// uses them is in libraries of its own, which are loaded when a job first needs one.

namespace ovate {

/// Throws Error if the installation lacks the library.
void* find_on_demand(const char* folder, const char* function);

}  // namespace ovate

/// The `extern "C"` function that this folder of src/ defines.
#define OVATE_ON_DEMAND(folder, function) \
  reinterpret_cast<decltype(&(function))>(::ovate::find_on_demand(#folder, #function))
