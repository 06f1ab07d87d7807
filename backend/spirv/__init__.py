"""The SPIR-V back end, for Vulkan and OpenCL. `code.py` lists its stages."""
