#pragma once

/// Compiles a function of plain loops once for each width of vector instructions, and picks one when the program loads.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__clang__) && !defined(OVATE_SANITIZED)
#define OVATE_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define OVATE_VECTORIZED
#endif
