"""What each opcode does. A binder turns one decoded instruction into a step, which runs it on a cohort of waves."""
