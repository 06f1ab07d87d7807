"""What each opcode does. A decoder turns one MIR instruction into a step, which runs it on a cohort of waves."""
