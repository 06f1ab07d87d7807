"""What a wave has in flight on hardware, where an instruction does not complete before the next."""
