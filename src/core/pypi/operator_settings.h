#pragma once

#include "core/operator_settings.h"

namespace tidegate::pypi {

/// From pip's global and user files, pip's and uv's variables, and .netrc. The pip.conf of a
/// virtual environment is not read, since that lies in a project.
OperatorSettings ReadOperatorSettings();

}  // namespace tidegate::pypi
