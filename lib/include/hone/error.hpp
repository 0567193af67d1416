#pragma once

#include <stdexcept>

#include "hone/export.hpp"

namespace hone {

/// The base of everything that Hone throws. A configuration that fails is a Result, never an exception.
class HONE_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A campaign, file, option or argument is wrong. The message says where and why.
class HONE_API InputError : public Error {
public:
    using Error::Error;
};

/// The machine cannot go on: a dead device, a full disk. What was stored before is safe.
class HONE_API MachineError : public Error {
public:
    using Error::Error;
};

}  // namespace hone
