#pragma once

#include <string_view>

/// The bytes of a file that CMake's tidegate_embed() compiled in under `symbol`.
#define EMBEDDED_FILE(symbol)                                                 \
  [] {                                                                        \
    extern const char symbol##_begin[] __asm__("tidegate_" #symbol "_begin"); \
    extern const char symbol##_end[] __asm__("tidegate_" #symbol "_end");     \
    return std::string_view(symbol##_begin, symbol##_end);                    \
  }()
