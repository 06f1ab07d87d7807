"""Runs SPIR-V on a Vulkan device.

`launch` turns a call into a `jobs.Dispatch`, after `requirements` has compared the module with the device and `guards`
has added its checks. `process` hands that to `worker`, a child process and the only one that loads the driver.
"""
