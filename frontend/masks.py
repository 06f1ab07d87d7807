"""What the front ends say of a lane mask that is cut to 32 bits."""


def lost_lanes(type: str) -> str:
    return f"this wave64 mask is narrowed to '{type}', which drops lanes 32 to 63; keep 64 bits, or cast it"
