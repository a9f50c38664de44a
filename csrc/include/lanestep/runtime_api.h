// The runtime API, written once. hip_runtime_api.h and cuda_runtime_api.h each include this file after
// defining __LANESTEP_PREFIXED and the few type names that differ by more than their prefix.
#pragma GCC system_header

#pragma push_macro("API")
#undef API
#define API __LANESTEP_PREFIXED

#include <lanestep/api/types.h>

#ifdef __cplusplus
#define LANESTEP_DEFAULT(value) = value
extern "C" {
#else
#define LANESTEP_DEFAULT(value)
#endif

API(Error_t) API(GetLastError)(void);
API(Error_t) API(PeekAtLastError)(void);
const char *API(GetErrorName)(API(Error_t) error);
const char *API(GetErrorString)(API(Error_t) error);

// The stub defines LANESTEP_CALL itself, and so turns each row into a function.
#ifdef LANESTEP_CALL
#include <lanestep/api/calls.h>
#else
#define LANESTEP_CALL(name, parameters, words) API(Error_t) API(name) parameters;
#include <lanestep/api/calls.h>
#undef LANESTEP_CALL
#endif

#ifdef __cplusplus
}
#include <lanestep/api/overloads.h>
#endif

#undef LANESTEP_DEFAULT
#undef __LANESTEP_PREFIXED
#undef __LANESTEP_DEVICE_PROP
#undef __LANESTEP_DEVICE_ATTRIBUTE
#undef __LANESTEP_POINTER_ATTRIBUTES
#undef __LANESTEP_LIMIT
#undef __LANESTEP_FUNC_CACHE
#undef API
#pragma pop_macro("API")
