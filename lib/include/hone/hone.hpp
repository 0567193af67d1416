#pragma once

// Everything that needs none of OpenCL's headers.

#include "hone/builder.hpp"
#include "hone/campaign.hpp"
#include "hone/choice.hpp"
#include "hone/device.hpp"
#include "hone/error.hpp"
#include "hone/host_array.hpp"
#include "hone/observer.hpp"
#include "hone/result.hpp"
#include "hone/strategy.hpp"
#include "hone/tune.hpp"
#include "hone/value.hpp"
