#pragma once

#include "core/operator_settings.h"

namespace tidegate::npm {

/// From the global npmrc, the user's and npm_config_* variables, each outranking the one before.
/// They are read here since `npm config` will not print a credential.
OperatorSettings ReadOperatorSettings();

}  // namespace tidegate::npm
