"""Runs compiled code: in the lane simulator, or on a Vulkan device."""
