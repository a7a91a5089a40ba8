#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "core/error.h"

namespace tidegate {

/// A value, or the error that prevented it.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <std::convertible_to<T> U = T>
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }

  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }

  const Error& error() const& { return std::get<1>(state_); }
  Error&& error() && { return std::get<1>(std::move(state_)); }
  bool FailedWith(Code code) const { return !*this && error().code() == code; }

  /// These apply Error's methods of the same names to a failure, and pass a value through.
  Result While(std::string_view context) && {
    if (*this) return std::move(*this);
    return std::move(*this).error().While(context);
  }
  Result Hint(std::string_view hint) && {
    if (*this) return std::move(*this);
    return std::move(*this).error().Hint(std::string(hint));
  }
  Result As(Code code) && {
    if (*this) return std::move(*this);
    return std::move(*this).error().As(code);
  }

 private:
  std::variant<T, Error> state_;
};

struct Ok {};
using Status = Result<Ok>;

/// Yields the value of a Result, or returns its error from the enclosing function.
#define TRY(...) TRY_WITH_ID(__COUNTER__, __VA_ARGS__)
#define TRY_WITH_ID(id, ...) TRY_WITH_NAME(id, __VA_ARGS__)
#define TRY_WITH_NAME(id, ...)                             \
  __extension__({                                          \
    auto tried_##id = (__VA_ARGS__);                       \
    if (!tried_##id) return std::move(tried_##id).error(); \
    *std::move(tried_##id);                                \
  })

}  // namespace tidegate
