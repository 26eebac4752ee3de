// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace softpmu::testing {

/// Such as "AMD EPYC, family 26, model 2".
std::string host_description();

/// The built-in preset whose core is most like the host's.
std::string nearest_preset();

/// A preset file: the base, with the host's caches as nearly as the model can have them.
nlohmann::ordered_json with_host_caches(const std::string& base);

}  // namespace softpmu::testing
