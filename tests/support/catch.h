#pragma once

// Debian 12 has Catch2 v2; Debian 13 and Ubuntu 24.04 have v3.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate::test {

/// The value of a result that must have succeeded.
template <typename T>
T Must(Result<T> result) {
  if (!result) FAIL(result.error().message());
  return *std::move(result);
}

/// The error of a result that must have failed.
template <typename T>
Error MustFail(Result<T> result) {
  if (result) FAIL("expected an error");
  return std::move(result).error();
}

}  // namespace tidegate::test

/// Shows the whole text when the check fails.
#define CHECK_CONTAINS(text, part)                        \
  [](const std::string& whole, std::string_view wanted) { \
    INFO("text: " << whole << "\nwanted: " << wanted);    \
    CHECK(whole.find(wanted) != std::string::npos);       \
  }(text, part)
