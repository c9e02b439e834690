// The kernel's kfd_ioctl.h includes this header only for its integer types, and
// Debian does not ship it under this name.
#include <linux/types.h>
